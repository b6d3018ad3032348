"""An audit in a real Jupyter kernel."""

import pytest

pytestmark = pytest.mark.slow

manager = pytest.importorskip("jupyter_client.manager")
pytest.importorskip("ipykernel")

DEFINITION = """
import gymnasium as gym
import rlvet

PRICE = 3

class Till(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, PRICE / int(action), False, False, {}
"""
AUDIT = 'rlvet.check(Till, only="exception", steps=200, time=120, jobs=1, illustrate=True)'


def test_a_class_defined_in_a_cell_is_audited_and_its_report_displayed():
    kernel, client = manager.start_new_kernel(startup_timeout=120)
    messages = []
    try:
        for cell in (DEFINITION, AUDIT):
            reply = client.execute_interactive(cell, output_hook=messages.append, timeout=240)
            assert reply["content"]["status"] == "ok", reply["content"]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    (shown,) = (one["content"]["data"] for one in messages if one["msg_type"] == "execute_result")
    assert shown["text/plain"] == "<Report of 'Till': failed, 1 error, 0 warnings>"
    assert "step() raised ZeroDivisionError" in shown["text/html"]
    assert "The steps that lead to it" in shown["text/html"]
    assert "<html" not in shown["text/html"]
