"""The real collectors, as they are and with a fault put in."""

import numpy as np
import pytest
from specimens.collecting import found, judged

from rlvet.core.target import ObjectRef
from rlvet.probes.collectors.loading import BUILT_IN, load_collector

pytestmark = pytest.mark.slow

buffers = pytest.importorskip("stable_baselines3.common.buffers")
ray = pytest.importorskip("ray")


def built_in(name, **kwargs):
    return load_collector(ObjectRef(name), kwargs)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_real_collectors_pass(name):
    judgement = judged(built_in(name), steps=256)
    assert judgement.found == {}
    unsure = [check for check, (status, _) in judgement.outcomes.items() if status != "passed"]
    assert unsure == ([] if "MultiAgent" in name else ["mixed-agents"])
    assert not ray.is_initialized()


@pytest.mark.parametrize(
    ("name", "kwargs"),
    [
        ("sb3:RolloutBuffer", {"n_envs": 1, "n_steps": 7, "batch_size": 7, "gamma": 0.5}),
        ("rllib:SingleAgentEnvRunner", {"episode_lookback_horizon": 5, "episodes_to_numpy": False}),
        ("rllib:MultiAgentEnvRunner", {"batch_mode": "complete_episodes"}),
    ],
)
def test_other_settings_pass(name, kwargs):
    assert found(built_in(name, **kwargs), steps=128) == []


@pytest.mark.parametrize(
    "kwargs",
    [
        {"n_steps": 3},
        {"optimize_memory_usage": True, "replay_buffer_kwargs": {"handle_timeout_termination": 0}},
    ],
)
def test_settings_that_change_the_data_on_purpose_only_warn(kwargs):
    assert found(built_in("sb3:ReplayBuffer", **kwargs)) == ["warning altered-sample"]


class Faulty:
    """Spoils the arguments of `add`, whose positions each buffer gives."""

    fault, calls, last = None, 0, None

    def add(self, *values):
        values, last, self.last = list(values), self.last or values, values
        self.calls += 1
        match self.fault:
            case "dropped-sample" if self.calls % 10 == 0:
                return
            case "repeated-sample" if self.calls % 10 == 0:
                values = last
            case "shifted-sample":
                values[self.REWARD] = last[self.REWARD]
            case "mixed-episodes":
                values[self.FLAG] = np.zeros(self.n_envs)
            case "mixed-environments":
                values[self.REWARD - 1] = values[self.REWARD - 1][::-1]
        super().add(*values)


class FaultyRollouts(Faulty, buffers.RolloutBuffer):
    REWARD, FLAG = 2, 3


class FaultyReplay(Faulty, buffers.ReplayBuffer):
    REWARD, FLAG = 3, 4

    def add(self, *values):
        if self.fault == "mixed-episodes":
            values = (*values[:-1], [{}] * self.n_envs)
        super().add(*values)


@pytest.mark.parametrize(
    "fault",
    ["dropped-sample", "repeated-sample", "shifted-sample", "mixed-episodes", "mixed-environments"],
)
@pytest.mark.parametrize(
    ("name", "setting", "base"),
    [
        ("sb3:RolloutBuffer", "rollout_buffer_class", FaultyRollouts),
        ("sb3:ReplayBuffer", "replay_buffer_class", FaultyReplay),
    ],
)
def test_each_fault_in_a_real_buffer_is_caught_once(name, setting, base, fault):
    collect = built_in(name, **{setting: type("Buffer", (base,), {"fault": fault})})
    assert found(collect, steps=256) == [f"error {fault}"]


def test_a_bootstrap_that_is_lost_is_caught():
    class Clipped(buffers.RolloutBuffer):
        def add(self, obs, action, reward, *rest):
            super().add(obs, action, np.where(reward * 2**24 % 1 == 0, reward, 0.5), *rest)

    seen = judged(built_in("sb3:RolloutBuffer", rollout_buffer_class=Clipped), steps=256).found
    assert list(seen) == ["altered-sample"]
    assert "plus its time-limit bootstrap" in seen["altered-sample"].message


def test_faults_on_the_way_out_of_a_buffer_are_caught():
    class LosesAMinibatch(buffers.RolloutBuffer):
        def get(self, batch_size):
            return list(super().get(batch_size))[1:]

    class DrawsRewardsApart(buffers.ReplayBuffer):
        def _get_samples(self, rows, env=None):
            again = super()._get_samples(rows, env)
            return super()._get_samples(rows, env)._replace(rewards=again.rewards)

    rollouts = built_in("sb3:RolloutBuffer", rollout_buffer_class=LosesAMinibatch)
    assert found(rollouts, steps=256) == ["error dropped-sample"]
    replay = built_in("sb3:ReplayBuffer", replay_buffer_class=DrawsRewardsApart)
    assert found(replay, steps=256) == ["error mixed-environments"]


def test_a_runner_that_swaps_two_agents_rewards_is_caught():
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

    class Swaps(MultiAgentEnvRunner):
        def _try_env_step(self, actions):
            results = super()._try_env_step(actions)
            for rewards in results[1]:
                if 0 in rewards:
                    rewards[0], rewards[1] = rewards[1], rewards[0]
            return results

    collect = built_in("rllib:MultiAgentEnvRunner", env_runner_cls=Swaps)
    assert found(collect, steps=128) == ["error mixed-agents"]
