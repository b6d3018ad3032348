import pytest

from rlvet.commands.grpo.environment import GrpoEnvironment
from rlvet.commands.grpo.inputs import check_inputs
from rlvet.commands.option_table import parse_options
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog


@pytest.fixture(autouse=True)
def offline_and_quiet(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    monkeypatch.setenv("CI", "1")  # TRL reads this late, whoever imported the hub's client first.


@pytest.fixture
def in_this_process(monkeypatch):
    """Only a worker has anything to guard its files with."""
    monkeypatch.setattr("rlvet.adapters.factory.expect_tools", lambda target: None)


@pytest.fixture
def open_environment(in_this_process):
    """Does the worker's part in this process, so that TRL is imported once for many tests."""

    def open_it(name, options, weights=(), **tools):
        source = name if "-" in name else f"specimens.shops:{name}"
        target = parse_options(source, tools | {"reward_weights": weights or None}).target
        check_inputs(target, options)
        return GrpoEnvironment(RuleContext(target, CrashLog(), lambda *_: None), options)

    return open_it
