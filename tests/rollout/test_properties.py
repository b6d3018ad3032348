"""Properties of spaces, the crash log and shrinking, over generated cases."""

import json
from itertools import count

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.actions import from_plain, to_plain
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.difference import difference
from rlvet.rollout.masks import legalise
from rlvet.rollout.membership import find_mismatches
from rlvet.rollout.sampling import draw, no_op
from rlvet.rollout.shrink import complexity, shrink

shapes = st.lists(st.integers(1, 3), max_size=2).map(tuple)
float_bounds = st.sampled_from(
    [(-1, 1), (0.1, 0.3), (0, np.inf), (-np.inf, np.inf), (-3e38, -5), (2, 2)]
)
boxes = st.builds(
    lambda bounds, shape, dtype: spaces.Box(*bounds, shape, dtype),
    float_bounds,
    shapes,
    st.sampled_from([np.float32, np.float64]),
) | st.builds(lambda shape: spaces.Box(0, 255, shape, np.uint8), shapes)
numeric = (
    boxes
    | st.builds(spaces.Discrete, st.integers(1, 9), start=st.integers(-3, 3))
    | st.builds(spaces.MultiDiscrete, st.lists(st.integers(1, 4), min_size=1, max_size=3))
    | st.builds(spaces.MultiBinary, st.integers(1, 4))
)
any_space = st.recursive(
    numeric | st.builds(spaces.Text, st.integers(1, 5)),
    lambda inner: (
        st.builds(spaces.Tuple, st.lists(inner, min_size=1, max_size=3))
        | st.builds(spaces.Dict, st.dictionaries(st.sampled_from("abc"), inner, min_size=1))
        | st.builds(spaces.Sequence, inner)
    ),
    max_leaves=4,
)
seeds = st.integers(0, 2**31)


def samples(space, seed):
    rng = np.random.default_rng(seed)
    return [no_op(space), *draw(space, rng, 3), *draw(space, rng, 3, corners=True)]


@given(any_space, seeds)
def test_every_drawn_action_is_a_member_with_no_flaw(space, seed):
    values = samples(space, seed)
    assert all(value in space for value in values)
    assert list(find_mismatches(space, values, "x")) == []


@given(any_space, seeds)
def test_actions_survive_json_and_the_journal(space, seed):
    crash_log, actions = CrashLog(), samples(space, seed)
    write = crash_log.start_instance(space)
    crash_log.start_episode(seed)
    for action in actions:
        write(action)
    (script,) = crash_log.scripts()
    assert (script.seed, list(script.actions)) == (seed, [to_plain(space, a) for a in actions])
    for action, plain in zip(actions, json.loads(json.dumps(script.actions)), strict=True):
        restored = from_plain(space, plain)
        assert restored in space
        assert difference(action, restored) is None


@given(boxes, seeds, st.data())
def test_the_first_flaw_is_the_first_value_that_gymnasium_rejects(space, seed, data):
    values = samples(space, seed)
    place = data.draw(st.integers(0, len(values) - 1))
    shape = data.draw(st.sampled_from([space.shape, (*space.shape, 1)]))
    dtype = data.draw(st.sampled_from([space.dtype, np.float64, np.int8]))
    values[place] = np.full(shape, data.draw(st.sampled_from([0, 2, 100])), dtype)
    errors = [f.index for f in find_mismatches(space, values, "x") if f.severity is Severity.ERROR]
    assert set(errors) == (set() if values[place] in space else {place})


@given(st.lists(st.booleans(), min_size=1, max_size=6).filter(any), st.integers(-2, 2), st.data())
def test_play_keeps_within_a_mask_and_leaves_legal_actions_alone(mask, start, data):
    space = spaces.Discrete(len(mask), start=start)
    action = np.int64(start + data.draw(st.integers(0, len(mask) - 1)))
    chosen = legalise(space, action, mask, step=1)
    assert mask[chosen - start]
    assert chosen == action or not mask[action - start]


def shrunk(actions, fails, may_go_on=lambda: True):
    def attempt(reproducer):
        return Violation("", reproducer) if fails(reproducer.episodes[-1].actions) else None

    start = Reproducer((Script(1, (2, 2)), Script(2, tuple(actions))))
    return start, shrink(Violation("", start), attempt, 0, 10_000, may_go_on).reproducer


@given(st.lists(st.integers(0, 3), max_size=30), st.lists(st.integers(0, 3), max_size=30))
def test_shrinking_finds_the_two_actions_that_matter(before, after):
    def fails(actions):
        return 8 in actions and 9 in actions[actions.index(8) :]

    _, result = shrunk([*before, 8, *after, 9, *before], fails)
    assert result.episodes == (Script(2, (8, 9)),)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=25), st.integers(2, 7))
def test_shrinking_keeps_the_failure_and_never_adds_complexity(actions, modulus):
    def fails(candidate):
        return sum(candidate) % modulus == sum(actions) % modulus

    start, result = shrunk(actions, fails)
    assert fails(result.episodes[-1].actions)
    assert complexity(result, 0) < complexity(start, 0)


@pytest.mark.parametrize("held", [0, 1])
def test_an_action_that_must_be_held_for_long_gives_few_candidates(held):
    candidates = count()
    _, result = shrunk(
        [held] * 5000, lambda actions: actions.count(held) >= 4000, lambda: next(candidates) < 2000
    )
    assert result.episodes == (Script(2, (held,) * 4000),)
    assert next(candidates) < 500


def test_shrinking_stops_at_its_limit_of_attempts():
    attempts = []
    start = Violation("", Reproducer((Script(0, tuple(range(50))),)))
    assert shrink(start, attempts.append, 0, 7, lambda: True) is start
    assert len(attempts) == 7
