"""Known answers for the three table agents."""

import gymnasium as gym
import numba
import numpy as np
import pytest
from gymnasium import spaces
from scipy import stats
from specimens.agent_tasks import Scripted, mean_return

from rlvet import agents
from rlvet.agents.compiled import draws
from rlvet.agents.tabular import table
from rlvet.envs.ring import RingEnv

both_bandits = pytest.mark.parametrize("name", ["beta_thompson_sampling", "ucb1"])
CHANCES = np.array([0.3, 0.7, 0.5, 0.1])


def bernoulli_bandit(seed, low=0.0, high=1.0):
    rng = np.random.default_rng(seed)
    return Scripted(
        action_space=spaces.Discrete(4),
        reward=lambda step, action: high if rng.random() < CHANCES[action] else low,
    )


def value_iteration(model, gamma):
    values = np.zeros(len(model))
    for _ in range(500):
        values = [
            max(
                sum(p * (reward + gamma * values[to] * (not end)) for p, to, reward, end in moves)
                for moves in model[state].values()
            )
            for state in model
        ]
    return values


@pytest.mark.parametrize(("slippery", "tolerance"), [(False, 0.001), (True, 0.03)])
def test_q_learning_reaches_the_values_of_value_iteration(slippery, tolerance):
    lake = ["SFF", "FFH", "FFG"]
    # So short a time limit would drag the values down if it were taken for termination.
    env = gym.make("FrozenLake-v1", desc=lake, is_slippery=slippery, max_episode_steps=12)
    agent = agents.make("tabular_q_learning", env, gamma=0.9)
    agent.learn(env, 60_000)
    learned = [agent.value(state) for state in range(9)]
    assert learned == pytest.approx(value_iteration(env.unwrapped.P, 0.9), abs=tolerance)


def test_q_learning_explores_a_fifth_of_the_time_and_only_in_training():
    env = Scripted(action_space=spaces.Discrete(4), reward=lambda step, action: float(action == 2))
    agent = agents.make("tabular_q_learning", env)
    agent.learn(env, 500)
    training, evaluation = agent.actor("training"), agent.actor("evaluation")
    shares = np.bincount([training.act(0) for _ in range(10_000)]) / 10_000
    assert shares == pytest.approx([0.05, 0.05, 0.85, 0.05], abs=0.015)
    assert {evaluation.act(0) for _ in range(100)} == {2}


def test_q_learning_does_not_bootstrap_from_a_masked_action():
    env = Scripted(reward=lambda step, action: -1.0, mask=lambda step: [0, 1], length=-1)
    agent = agents.make("tabular_q_learning", env, gamma=0.5)
    agent.learn(env, 2000)
    assert agent.value(0) == pytest.approx(-1 / (1 - 0.5), abs=0.01)


def test_q_learning_finds_a_distant_reward():
    env = gym.make("FrozenLake-v1", is_slippery=False)
    agent = agents.make("tabular_q_learning", env)
    agent.learn(env, 10_000)
    assert mean_return(env, agent.actor("evaluation"), 1) == 1


def regret_curve(name, seed):
    env = bernoulli_bandit(seed)
    env.reward_range = (0, 1)
    agents.make(name, env, seed).learn(env, 8000)
    return np.cumsum(CHANCES.max() - CHANCES[env.actions])


@pytest.mark.parametrize(
    ("name", "sublinear"), [("beta_thompson_sampling", True), ("ucb1", True), ("random", False)]
)
def test_regret_grows_less_than_linearly(name, sublinear):
    regret = np.mean([regret_curve(name, seed) for seed in range(5)], axis=0)
    # Sixteen times the steps give 16 times a linear regret, and 4 times one that grows as a root.
    assert (regret[7999] < 4 * regret[499]) == sublinear


@both_bandits
@pytest.mark.parametrize(("low", "high"), [(-500.0, -100.0), (1e-9, 2e-9)])
def test_bandits_estimate_a_range_that_is_not_declared(name, low, high):
    env = bernoulli_bandit(0, low, high)
    env.reward_range = (-np.inf, np.inf)
    agent = agents.make(name, env)
    agent.learn(env, 3000)
    assert agent.actor("evaluation").act(0) == CHANCES.argmax()


def test_thompson_sampling_splits_at_the_middle_of_the_declared_range():
    class Declared(gym.Env):
        observation_space, action_space = spaces.Discrete(1), spaces.Discrete(2)
        reward_range = (0, 10)

        def reset(self, *, seed=None, options=None):
            self.actions = []
            return 0, {}

        def step(self, action):
            self.actions.append(action)
            return 0, float(action), False, False, {}

    # Rewards of 0 and 1 both fall short of 5, so neither action is ever a success.
    env = gym.Wrapper(Declared())
    agents.make("beta_thompson_sampling", env).learn(env, 2000)
    assert np.mean(env.unwrapped.actions) == pytest.approx(0.5, abs=0.1)


@both_bandits
def test_bandits_keep_observations_apart(name):
    env = Scripted(
        spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(1)]),
        spaces.Discrete(3),
        observe=lambda step: (step % 3, np.array([1], np.int8)),
        reward=lambda step, action: float(action == step % 3),
    )
    agent = agents.make(name, env)
    agent.learn(env, 1500)
    assert [agent.actor("evaluation").act((state, [1])) for state in range(3)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "expected"), [("beta_thompson_sampling", 1), ("ucb1", 1), ("tabular_q_learning", 0)]
)
def test_evaluation_ties(name, expected):
    assert agents.make(name, RingEnv()).actor("evaluation").act(0) == expected


def test_ucb1_takes_turns_when_the_range_is_a_single_point():
    env = Scripted()
    env.reward_range = (0, 0)
    agents.make("ucb1", env).learn(env, 6)
    assert env.actions == [1, 0, 1, 0, 1, 0]


def test_observations_beyond_the_limit_share_one_row(monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 4)
    env = Scripted(
        spaces.Discrete(10**12), observe=lambda step: step, reward=lambda step, action: step
    )
    agent = agents.make("tabular_q_learning", env)
    agent.learn(env, 1000)
    assert [agent.value(state) for state in range(3)] == [0, 1, 2]
    assert agent.value(3) == agent.value(999) > 900


@pytest.mark.parametrize("shape", [1.0, 2.5, 40.0])
def test_gamma_draws_have_the_right_distribution(shape, fill_with_gamma):
    sample = np.empty(20_000)
    fill_with_gamma(sample, shape, draws.new_stream(np.random.default_rng(0)))
    assert stats.kstest(sample, stats.gamma(shape).cdf).pvalue > 0.01


@pytest.fixture(scope="module")
def fill_with_gamma():
    @numba.njit
    def fill(sample, shape, stream):
        for index in range(len(sample)):
            sample[index] = draws.gamma(stream, shape)

    return fill
