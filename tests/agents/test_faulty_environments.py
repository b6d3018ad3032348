"""Agents keep learning, in bounded memory, from environments that misbehave."""

import tracemalloc

import numpy as np
import pytest
from gymnasium import spaces
from specimens.agent_tasks import Scripted

from rlvet import agents

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_learner = pytest.mark.parametrize("name", agents.NAMES[1:])
both_networks = pytest.mark.parametrize("name", ["actor_critic_mlp", "actor_critic_gru"])


def share_matching_parity(env):
    steps = np.arange(len(env.actions))
    return np.mean(np.equal(env.actions, steps % 2)[-400:])


def pays_for_parity(step, action):
    return float(action == step % 2)


@every_learner
@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf, None, "one", np.ones(2), 10**400])
def test_unusable_rewards_count_as_nothing(name, fault):
    env = Scripted(
        spaces.Discrete(2),
        observe=lambda step: step % 2,
        reward=lambda step, action: fault if step % 37 == 0 else pays_for_parity(step, action),
    )
    agents.make(name, env).learn(env, 5000)
    assert share_matching_parity(env) > 0.8


@every_learner
def test_rewards_near_the_largest_double_still_teach(name):
    env = Scripted(
        spaces.Discrete(2),
        observe=lambda step: step % 2,
        reward=lambda step, action: 1e308 * pays_for_parity(step, action),
    )
    agents.make(name, env).learn(env, 5000)
    assert share_matching_parity(env) > 0.8


@both_networks
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "fault", [[np.nan, 0], [np.inf, -np.inf], [1e300, 0], [1, 2, 3], None, "broken"], ids=str
)
def test_unusable_observations_do_not_poison_a_network(name, dtype, fault):
    if isinstance(fault, list):
        with np.errstate(over="ignore"):
            fault = np.array(fault, dtype)
    env = Scripted(
        spaces.Box(0, 1, (2,), dtype),
        observe=lambda step: fault if step % 37 == 0 else np.array([step % 2, 0], dtype),
        reward=pays_for_parity,
        length=2,
    )
    agent = agents.make(name, env, gamma=0.5)
    agent.learn(env, 5000)
    assert share_matching_parity(env) > 0.85
    assert np.isfinite(agent.value(fault))
    assert agent.actor("evaluation").act(fault) in env.action_space


@every_learner
@pytest.mark.parametrize("fault", [np.nan, -1, 10**30, np.array([0, 1]), None], ids=str)
def test_observations_outside_a_discrete_space_are_survived(name, fault):
    env = Scripted(
        spaces.Discrete(2),
        observe=lambda step: fault if step % 37 == 0 else np.array(step % 2),
        reward=pays_for_parity,
    )
    agents.make(name, env).learn(env, 5000)
    assert share_matching_parity(env) > 0.8


@both_networks
def test_strided_and_read_only_observations_are_read_correctly(name):
    env = Scripted(
        spaces.Box(0, 1, (2,)),
        observe=lambda step: np.array([0, step % 2], np.float32),
        reward=pays_for_parity,
    )
    agent = agents.make(name, env)
    agent.learn(env, 5000)
    observation = np.array([0, 0, 1, 0], np.float32)[::2]
    observation.flags.writeable = False
    assert np.mean([agent.actor("evaluation").act(observation) for _ in range(50)]) > 0.9


@pytest.mark.parametrize("name", agents.NAMES)
def test_an_endless_episode_takes_no_more_memory_as_it_goes_on(name):
    env = Scripted(length=-1)
    env.step = lambda action: (0, 1.0, False, False, {})
    agent = agents.make(name, env, gamma=1)

    def peak(steps):
        tracemalloc.start()
        agent.learn(env, steps)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(1100) + 30_000 > peak(8000)
    assert agent.actor("evaluation").act(0) in env.action_space


@both_networks
def test_camera_images_are_learned_from_in_a_few_megabytes(name):
    frames = np.zeros((2, 480, 640, 3), np.uint8)
    frames[0, :, :80, 0] = frames[1, :, -80:, 2] = 255
    env = Scripted(
        spaces.Box(0, 255, frames.shape[1:], np.uint8),
        observe=lambda step: frames[step % 2],
        reward=pays_for_parity,
    )
    agents.make(name, Scripted())  # Loading the compiled code is not part of the measurement.
    tracemalloc.start()
    agent = agents.make(name, env)
    agent.learn(env, 600)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    agent.learn(env, 2000)
    assert peak < 50e6
    assert share_matching_parity(env) > 0.85
