"""Whatever the spaces and masks, an agent's actions are allowed members of the action space."""

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens.agent_tasks import Scripted

from rlvet import agents
from rlvet.agents.neural.features import MAX_FEATURES, FeatureEncoder

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
every_agent = pytest.mark.parametrize("name", agents.NAMES)
NEURAL = ["actor_critic_mlp", "actor_critic_gru"]

shapes = st.lists(st.integers(1, 3), max_size=2).map(tuple)
discretes = st.builds(spaces.Discrete, st.integers(1, 6), start=st.integers(-5, 5))
choices = st.one_of(
    discretes,
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 5)), min_size=1, max_size=3).map(
        lambda entries: spaces.MultiDiscrete(
            [size for size, _ in entries], np.int32, start=[start for _, start in entries]
        )
    ),
    shapes.map(lambda shape: spaces.MultiBinary(shape or 1)),
)


@st.composite
def boxes(draw):
    dtype = draw(st.sampled_from([np.float16, np.float32, np.float64, np.int8, np.int64]))
    if np.issubdtype(dtype, np.floating):
        ends = [-np.inf, np.finfo(dtype).min, -3, 0.1, 0.1, 7, np.finfo(dtype).max, np.inf]
    else:
        ends = [np.iinfo(dtype).min, -3, 0, 0, 7, np.iinfo(dtype).max]
    first = draw(st.integers(0, len(ends) - 2))
    last = draw(st.integers(first + 1, len(ends) - 1))
    shape = draw(shapes)
    return spaces.Box(*(np.full(shape, ends[i], dtype) for i in (first, last)), dtype=dtype)


def nested(leaves):
    def containers(inner):
        lists = st.lists(inner, min_size=1, max_size=3)
        dicts = lists.map(lambda parts: dict(zip("abc", parts, strict=False)))
        return lists.map(spaces.Tuple) | dicts.map(spaces.Dict)

    return leaves | containers(leaves | containers(leaves))


plain_boxes = st.builds(spaces.Box, st.just(-2), st.just(2), shapes)
flattenable = nested(choices | plain_boxes | st.builds(spaces.Text, st.just(4)))


def assert_plays_members(name, observation_space, action_space):
    observation_space.seed(0)
    observations = [observation_space.sample() for _ in range(7)]
    env = Scripted(
        observation_space,
        action_space,
        observe=lambda step: observations[step % 7],
        reward=lambda step, action: step % 3,
        length=5,
    )
    agent = agents.make(name, env)
    agent.learn(env, 530)
    played = [agent.actor(mode).act(observations[0]) for mode in ("training", "evaluation")]
    for action in env.actions[::10] + played:
        assert action in action_space
        if not isinstance(action_space, spaces.Dict | spaces.Tuple | spaces.Text):
            assert action.dtype == action_space.dtype
            assert np.isfinite(action).all()


@pytest.mark.parametrize("name", ["beta_thompson_sampling", "ucb1", "tabular_q_learning"])
@seeded
@given(nested(choices), choices)
def test_table_agents_play_members(name, observation_space, action_space):
    assert_plays_members(name, observation_space, action_space)


@pytest.mark.filterwarnings("error::RuntimeWarning:rlvet")
@pytest.mark.parametrize("name", NEURAL)
@seeded
@given(flattenable, boxes() | choices)
def test_neural_agents_play_members(name, observation_space, action_space):
    assert_plays_members(name, observation_space, action_space)


@seeded
@given(nested(boxes() | choices | st.builds(spaces.Text, st.just(4))))
def test_random_agent_plays_members(action_space):
    assert_plays_members("random", spaces.Discrete(1), action_space)


@seeded
@given(flattenable)
def test_features_of_a_small_space_are_what_gymnasium_flattens_it_to(space):
    space.seed(0)
    observation = space.sample()
    expected = spaces.flatten(space, observation).astype(np.float32)
    assert np.array_equal(FeatureEncoder(space, "agent").encode(observation), expected)


@seeded
@given(st.lists(st.integers(1, 40), min_size=1, max_size=4).map(tuple))
def test_large_parts_shrink_and_small_ones_stay_whole(shape):
    space = spaces.Tuple(
        [spaces.Box(0, 9, shape, np.uint8), spaces.Discrete(10**9), spaces.Box(-1, 1, (2,))]
    )
    encoded = FeatureEncoder(space, "agent").encode((np.full(shape, 7, np.uint8), 5, [0.25, -0.5]))
    assert encoded.size <= MAX_FEATURES
    assert set(encoded[:-2]) == {7, 0, 1}
    assert encoded[-2:].tolist() == [0.25, -0.5]


def test_random_agent_is_uniform():
    env = Scripted(action_space=spaces.Discrete(4), mask=lambda step: None)
    actor = agents.make("random", env).actor("evaluation")
    for mask, shares in [(None, [1 / 4] * 4), ([1, 0, 1, 1], [1 / 3, 0, 1 / 3, 1 / 3])]:
        counts = np.bincount([actor.act(0, mask) for _ in range(4000)])
        assert counts / 4000 == pytest.approx(shares, abs=0.03)


def rotating_mask(step):
    return np.roll(np.array([1, 1, 0, 0, 0], np.int8), step)


@every_agent
@pytest.mark.parametrize("place", ["info", "observation", "method"])
def test_learning_respects_a_mask_wherever_it_is(name, place):
    env = Scripted(action_space=spaces.Discrete(5, start=10), length=4)
    if place == "info":
        env.mask = rotating_mask
    elif place == "method":
        env.action_masks = lambda: rotating_mask(len(env.actions)).astype(bool)
    else:
        env.observation_space = spaces.Dict(action_mask=spaces.MultiBinary(5))
        env.observe = lambda step: {"action_mask": rotating_mask(step)}
    agents.make(name, env).learn(env, 1100)
    assert all(rotating_mask(step)[action - 10] for step, action in enumerate(env.actions))


@every_agent
@pytest.mark.parametrize("mode", ["training", "evaluation"])
def test_an_actor_prefers_the_mask_argument_to_the_one_in_the_observation(name, mode):
    env = Scripted(spaces.Dict(action_mask=spaces.MultiBinary(3)), spaces.Discrete(3))
    actor, observation = agents.make(name, env).actor(mode), {"action_mask": np.array([0, 1, 0])}
    assert {actor.act(observation) for _ in range(30)} == {1}
    assert {actor.act(observation, [False, False, True]) for _ in range(30)} == {2}


@every_agent
@pytest.mark.parametrize(
    ("space", "mask", "expected"),
    [
        (spaces.MultiDiscrete([2, 3]), [1, 0, 0, 1, 0], [0, 1]),
        (spaces.MultiDiscrete([2, 3]), (np.array([1, 0]), np.array([0, 1, 0])), [0, 1]),
        (spaces.MultiBinary(2), [0, 1, 1, 0], [1, 0]),
        (spaces.MultiBinary(2), np.array([1, 0], np.int8), [1, 0]),
    ],
)
def test_masks_of_several_choices_in_both_usual_forms(name, space, mask, expected):
    actor = agents.make(name, Scripted(action_space=space)).actor("training")
    assert all(actor.act(0, mask).tolist() == expected for _ in range(30))


@pytest.mark.parametrize("name", ["random", "tabular_q_learning", *NEURAL])
@pytest.mark.parametrize("mask", [None, [0, 0, 0], [np.nan] * 3, [1], "abc", {"a": 1}])
def test_an_empty_or_misshapen_mask_allows_everything(name, mask):
    actor = agents.make(name, Scripted(action_space=spaces.Discrete(3))).actor("training")
    assert actor.act(0, [1, 0, 0]) == 0
    assert {actor.act(0, mask) for _ in range(60)} == {0, 1, 2}
