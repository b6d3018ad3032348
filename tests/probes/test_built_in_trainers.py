"""The real libraries."""

from contextlib import suppress

import psutil
import pytest
from support.inline_probes import probe_inline, statuses
from support.paths import EXAMPLES

import rlvet

pytestmark = pytest.mark.slow

EXAMPLE = EXAMPLES / "ppo.py"


@pytest.fixture(autouse=True)
def one_thread():
    torch = pytest.importorskip("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    "trainer", ["SB3:ppo", "sb3:A2C", "sb3:DQN", "sb3:SAC", "rlvet:Tabular-Q-Learning"]
)
def test_a_built_in_trainer_bootstraps_at_a_time_limit(trainer):
    assert probe_inline(trainer, only="time-limit").verdict == "passed"


def test_the_example_passes():
    assert probe_inline(f"{EXAMPLE}:train", only="time-limit").verdict == "passed"


def test_ppo_without_its_time_limit_bootstrap_fails(monkeypatch):
    from stable_baselines3.common.vec_env import DummyVecEnv

    step_wait = DummyVecEnv.step_wait

    def hide_time_limits(self):
        *arrays, infos = step_wait(self)
        return *arrays, [info | {"TimeLimit.truncated": False} for info in infos]

    monkeypatch.setattr(DummyVecEnv, "step_wait", hide_time_limits)
    (error,) = probe_inline("sb3:PPO", only="time-limit", kwargs={"n_envs": 16}).errors
    assert "Truncation is treated as termination" in error.message


def test_an_unknown_setting_is_named():
    with pytest.raises(rlvet.UsageError, match="Did you mean n_steps"):
        probe_inline("sb3:PPO", kwargs={"nsteps": 8})


def test_rllib_learns_with_its_ray_on_loopback_and_out_of_the_home(tmp_path, monkeypatch):
    pytest.importorskip("ray")
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    addresses, started = set(), []

    def look(doing, share, steps):
        if steps and not started:
            started.extend(psutil.Process().children(recursive=True))
            for process in started:
                with suppress(psutil.Error):
                    for socket in process.net_connections():
                        addresses.update(end.ip for end in (socket.laddr, socket.raddr) if end)

    report = rlvet.probe(
        "RLlib:PPO", only="observed-action", steps=512, time=900, step_timeout=300, progress=look
    )
    assert statuses(report)["observed-action"] == "passed"
    assert addresses
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not list(home.iterdir())
    assert not psutil.wait_procs(started, timeout=10)[1]
