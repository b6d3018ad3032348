import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from rlvet.envs import debug_counter
from rlvet.envs.debug_counter import DebugCounterEnv


@pytest.fixture(params=["MultiAgentDebugCounterEnv", "ParallelDebugCounterEnv"])
def several(request):
    pytest.importorskip("ray" if request.param.startswith("Multi") else "pettingzoo")
    return getattr(debug_counter, request.param)


def test_the_registered_counter_passes_gymnasiums_checker():
    check_env(gym.make("rlvet/DebugCounter-v0").unwrapped)
    assert gym.make("rlvet/DebugCounter-v0", start_at_t=90).reset()[0] == [90]


@given(start=st.integers(-1000, 1000))
def test_an_episode_counts_fifteen_steps_inside_its_space(start):
    env = DebugCounterEnv({"start_at_t": start})
    for _ in range(2):
        first, _ = env.reset()
        observations, rewards, terminated, truncated, infos = zip(
            *(env.step(step % 2) for step in range(15)), strict=True
        )
        assert [seen.item() for seen in (first, *observations)] == list(range(start, start + 16))
        assert all(seen in env.observation_space for seen in (first, *observations))
        assert (rewards[0], sum(rewards)) == ((start + 1) % 3, 15)
        assert truncated == (False,) * 14 + (True,)
        assert not any(terminated + infos)


def test_the_single_counter_imports_no_optional_framework():
    code = (
        "import sys, gymnasium, rlvet; gymnasium.make('rlvet/DebugCounter-v0'); "
        "assert not {'ray', 'pettingzoo', 'torch'} & set(sys.modules); "
        "sys.modules['pettingzoo'] = None; rlvet.envs.debug_counter.ParallelDebugCounterEnv"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.stderr.endswith('pip install "/path/to/rlvet[pettingzoo]"\n')


def test_only_the_agents_that_act_move_on(several):
    env = several({"num_agents": 3})
    assert env.reset(seed=0)[0][2].tolist() == [2, 0, 0, 0]
    env.step({0: [7, 8], 2: [7, 8]})
    observations, rewards, _, _, infos = env.step({1: [5, 6], 2: np.array([7.0, 8.0])})
    assert {agent: seen.tolist() for agent, seen in observations.items()} == {
        1: [1, 5, 6, 1],
        2: [2, 7, 8, 2],
    }
    assert observations[2].dtype == np.float32
    assert (rewards, infos) == ({1: 1.0, 2: 2.0}, {1: {}, 2: {}})


def test_agent_k_is_truncated_on_step_104_plus_k(several):
    env, last_steps = several(num_agents=3), {}
    env.reset()
    for step in range(1, 107):
        _, _, terminated, truncated, _ = env.step({agent: [0, 0] for agent in env.agents})
        assert not any(terminated.values())
        last_steps |= {agent: step for agent, flag in truncated.items() if flag}
    assert last_steps.pop("__all__", 106) == 106
    assert last_steps == {0: 104, 1: 105, 2: 106}
    assert (env.agents, env.possible_agents) == ([], [0, 1, 2])
    env.reset()
    assert env.agents == [0, 1, 2]


@pytest.mark.parametrize("config", [{}, {"num_agents": 0}, {"num_agents": "2"}])
def test_a_bad_number_of_agents_is_named(several, config):
    with pytest.raises(ValueError, match="num_agents"):
        several(config)


@pytest.mark.filterwarnings("error:.*[Aa]gent")
def test_the_parallel_form_passes_pettingzoos_tests():
    tests = pytest.importorskip("pettingzoo.test")
    tests.parallel_api_test(debug_counter.ParallelDebugCounterEnv(num_agents=3))
    tests.parallel_seed_test(lambda: debug_counter.ParallelDebugCounterEnv(num_agents=2))


def test_rllib_accepts_and_samples_both_counters():
    ray = pytest.importorskip("ray")
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments

    config = PPOConfig().environment(DebugCounterEnv, env_config={"start_at_t": 90})
    (episode,) = SingleAgentEnvRunner(config=config).sample(num_episodes=1)
    assert (len(episode), episode.get_return(), episode.get_observations(-1)) == (15, 15, [105])

    several, settings = debug_counter.MultiAgentDebugCounterEnv, {"num_agents": 2}
    check_multiagent_environments(several(settings))
    config = PPOConfig().environment(several, env_config=settings | {"base_episode_len": 4})
    config.multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    (episode,) = MultiAgentEnvRunner(config=config).sample(num_episodes=1)
    assert {agent: len(own) for agent, own in episode.agent_episodes.items()} == {0: 5, 1: 6}
    assert episode.is_truncated
    assert not ray.is_initialized()
