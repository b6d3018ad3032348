"""Known answers for the two actor-critic agents."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from specimens.agent_tasks import CueAndDelay, Scripted, mean_return

from rlvet import agents
from rlvet.agents.neural.batch import RolloutBuffer
from rlvet.agents.neural.layout import new_network, parts
from rlvet.agents.neural.scaling import InputStatistics

both_networks = pytest.mark.parametrize("name", ["actor_critic_mlp", "actor_critic_gru"])


def trained(name, env, steps, **options):
    agent = agents.make(name, env, **options)
    agent.learn(env, steps)
    return agent


@pytest.mark.parametrize(("delay", "discrete"), [(3, False), (10, False), (6, True)])
def test_only_the_gru_remembers_a_cue(delay, discrete):
    env = CueAndDelay(delay, discrete)
    gru, mlp = (
        mean_return(env, trained(name, env, 30_000).actor("evaluation"), 400)
        for name in ("actor_critic_gru", "actor_critic_mlp")
    )
    assert gru > 0.95
    assert mlp == pytest.approx(0.5, abs=0.08)


def test_reset_clears_the_memory_of_a_gru_actor():
    env = CueAndDelay(1, discrete=True)
    agent = trained("actor_critic_gru", env, 5000)

    def answers(cue, forget):
        actor = agent.actor("evaluation")
        for _ in range(300):
            actor.reset()
            actor.act(cue)
            if forget:
                actor.reset()
            yield actor.act(3)

    def effect_of_cue(forget):
        return np.mean([*answers(1, forget)]) - np.mean([*answers(0, forget)])

    assert effect_of_cue(forget=False) > 0.9
    assert abs(effect_of_cue(forget=True)) < 0.15


def test_mlp_balances_the_pole():
    env = gym.make("CartPole-v1")
    assert mean_return(env, trained("actor_critic_mlp", env, 30_000).actor("evaluation"), 10) > 300


@both_networks
@pytest.mark.parametrize(
    ("space", "best"),
    [
        (spaces.Discrete(4, start=-7), -5),
        (spaces.MultiDiscrete([3, 4], start=[1, -2]), [3, -1]),
        (spaces.MultiBinary((2, 2)), [[1, 0], [0, 1]]),
        (spaces.Box(100, 104, (2,)), [101, 102.5]),
        (spaces.Box(-np.inf, np.inf, (1,)), [2.5]),
        (spaces.Box(0, 5, (1,), np.uint8), [4]),
    ],
    ids=str,
)
def test_the_best_action_is_found_in_every_kind_of_space(name, space, best):
    env = Scripted(
        action_space=space,
        reward=lambda step, action: -np.abs(np.asarray(action, float) - best).sum(),
    )
    actor = trained(name, env, 8000).actor("evaluation")
    actions = [actor.reset() or actor.act(0) for _ in range(200)]
    np.testing.assert_allclose(np.mean(actions, axis=0), best, atol=0.25)


@both_networks
@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-12), (1e6, 1e3), (0, 1e30)])
def test_the_scale_of_observations_and_rewards_does_not_matter(name, offset, scale):
    def observe(step):
        return np.array([offset + scale * (step % 2)], np.float32)

    env = Scripted(
        spaces.Box(-np.inf, np.inf, (1,)),
        observe=observe,
        reward=lambda step, action: scale * (action == step % 2),
    )
    agent = trained(name, env, 6000)
    assert np.mean(np.equal(env.actions, np.arange(6000) % 2)[-500:]) > 0.9
    assert agent.value(observe(0)) / scale == pytest.approx(1, abs=0.15)


def test_advantages_stay_within_their_episode():
    batch, nothing = RolloutBuffer(4, 1, 1, 1), np.zeros(1)
    for rewards, terminates in [((1.0, 2.0), True), ((3.0, 4.0), False)]:
        batch.begin_episode(nothing)
        batch.add_step(rewards[0], nothing, False)
        batch.add_step(rewards[1], nothing, terminates)
    # With no decay an advantage is the return, less the value.
    returns = [1 + 2 / 2, 2, 10, 3 + 4 / 2 + 10 / 4, 4 + 10 / 2, 10]
    assert batch.advantages(np.full(6, 10.0), 0.5, 1.0) == pytest.approx(np.subtract(returns, 10))


def test_runs_cover_each_step_once_and_never_cross_an_episode():
    batch, nothing = RolloutBuffer(9, 1, 1, 1), np.zeros(1)
    for length in (5, 0, 1, 3):
        batch.begin_episode(nothing)
        for _ in range(length):
            batch.add_step(0.0, nothing, False)
    assert batch.runs(3).tolist() == [[0, 3], [3, 5], [6, 7], [8, 11]]


def test_input_statistics_match_numpy_and_leave_categories_alone():
    rng = np.random.default_rng(0)
    features = rng.normal(5, 3, (300, 3)).astype(np.float32)
    features[::7, 2] = np.nan
    statistics = InputStatistics(np.array([True, False, True]))
    for part in np.split(features, [50, 200]):
        statistics.update(part)
    network = new_network(False, 3, 1, [], rng)
    statistics.apply_to(network)
    means, deviations = np.nanmean(features, axis=0), np.nanstd(features, axis=0)
    assert parts(network)["input_shift"] == pytest.approx([means[0], 0, means[2]], rel=1e-5)
    scales = [1 / deviations[0], 1, 1 / deviations[2]]
    assert parts(network)["input_scale"] == pytest.approx(scales, rel=1e-5)


def test_a_drift_in_the_input_statistics_leaves_the_network_as_it_was():
    rng = np.random.default_rng(0)
    network, statistics = new_network(False, 2, 1, [], rng), InputStatistics(np.ones(2, bool))
    part, seen = parts(network), []
    for mean in (3.0, 4.0):
        statistics.update(rng.normal(mean, 2, (5000, 2)))
        statistics.apply_to(network)
        inputs = (np.array([1.0, 6.0]) - part["input_shift"]) * part["input_scale"]
        seen.append(np.append(inputs, 1) @ part["input_weights"])
    assert part["input_shift"] == pytest.approx([3.5, 3.5], abs=0.1)
    assert seen[1] == pytest.approx(seen[0], abs=1e-5)
