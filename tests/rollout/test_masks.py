"""Masks for every kind of space, in the forms that Gymnasium and MaskablePPO take."""

import copy
import json

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from specimens.masked import HidesALamp, OwnMask, Switchboard, mask_for, obeys

import rlvet
from rlvet.rollout.actions import from_plain, to_plain
from rlvet.rollout.masks import UnknownForm, legalise, read_mask
from rlvet.rollout.sampling import draw

sizes = st.integers(1, 4)
shapes = st.lists(st.integers(1, 2), min_size=1, max_size=3).map(tuple)


@st.composite
def multi_discrete(draw):
    shape = draw(shapes)
    counts = [draw(sizes) for _ in np.ndindex(shape)]
    return spaces.MultiDiscrete(np.reshape(counts, shape), start=np.full(shape, draw(sizes) - 2))


fixed_size = (
    st.builds(spaces.Discrete, sizes, start=st.integers(-2, 2))
    | multi_discrete()
    | st.builds(spaces.MultiBinary, shapes)
    | st.builds(lambda: spaces.Box(-1, 1, (2,)))
)
graphs = st.builds(
    spaces.Graph, st.builds(spaces.Discrete, sizes), st.builds(spaces.Discrete, sizes)
)
any_space = st.recursive(
    fixed_size
    | st.builds(
        spaces.Text, st.integers(2, 5), min_length=st.integers(0, 2), charset=st.just("xyz")
    )
    | st.builds(spaces.Sequence, fixed_size, stack=st.just(True))
    | graphs,
    lambda inner: (
        st.builds(spaces.Tuple, st.lists(inner, min_size=1, max_size=3))
        | st.builds(spaces.Dict, st.dictionaries(st.sampled_from("abc"), inner, min_size=1))
        | st.builds(spaces.OneOf, st.lists(inner, min_size=1, max_size=3))
        | st.builds(spaces.Sequence, inner)
    ),
    max_leaves=4,
)


@given(any_space, st.integers(0, 2**31))
def test_any_action_is_brought_within_the_mask_and_then_survives_a_replay(space, seed):
    rng = np.random.default_rng(seed)
    mask = mask_for(space, rng)
    assert all(read_mask(space, mask).open_parts())
    for action in draw(space, rng, 3):
        before = to_plain(space, action)
        legal = legalise(space, action, mask, step=3)
        assert legal in space
        assert obeys(space, legal, mask)
        assert to_plain(space, action) == before
        saved = json.loads(json.dumps(to_plain(space, legal)))
        assert to_plain(space, legalise(space, from_plain(space, saved), mask, step=8)) == saved


@given(any_space, st.integers(0, 2**31))
def test_what_gymnasium_samples_under_a_mask_is_left_alone(space, seed):
    mask, own = mask_for(space, np.random.default_rng(seed)), copy.deepcopy(space)
    own.seed(seed)
    action = own.sample(mask=mask)
    assert to_plain(space, legalise(space, action, mask, step=1)) == to_plain(space, action)


TWO_PARTS = spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)])


@pytest.mark.parametrize(
    ("space", "mask", "allowed"),
    [
        (spaces.MultiDiscrete([2, 3]), [0, 1, 1, 0, 1], [[1, 0], [1, 2]]),
        (spaces.MultiDiscrete([2, 3]), np.array([[0, 0, 1], [1, 0, 0]]), [[0, 2], [1, 0]]),
        (spaces.MultiBinary(2), [0, 1, 1, 1], [[1, 0], [1, 1]]),
        (spaces.MultiBinary(2), np.array([True, False]), [[0, 0], [1, 0]]),
        (TWO_PARTS, np.int8([0, 1, 1, 0, 1]), [[1, 0], [1, 2]]),
        (spaces.Discrete(3), [0.0, -np.inf, 0.0], [0, 2]),
        (spaces.Discrete(3), [0.0, 0.25, 0.75], [1, 2]),
        (spaces.OneOf(TWO_PARTS.spaces), ([0, 0], [0, 1, 0]), [[1, 1]]),
    ],
)
def test_other_forms_in_use_are_kept_to(space, mask, allowed):
    actions = draw(space, np.random.default_rng(0), 60)
    played = [to_plain(space, legalise(space, action, mask, step=1)) for action in actions]
    assert set(map(str, played)) == set(map(str, allowed))


@pytest.mark.parametrize(
    ("space", "mask"),
    [
        (TWO_PARTS, (np.ones(2), np.ones((2, 3)))),
        (TWO_PARTS, {"unit": [1, 1]}),
        (TWO_PARTS, "all"),
        (spaces.Text(3), np.ones(62)),
        (spaces.Text(3), (9, None)),
        (spaces.Sequence(spaces.Discrete(2)), (-1, None)),
        (spaces.MultiDiscrete([2, 3]), np.ones(8)),
    ],
)
def test_a_mask_in_an_unknown_form_changes_no_action(space, mask):
    with pytest.raises(UnknownForm):
        read_mask(space, mask)
    action = space.sample()
    assert legalise(space, action, mask, step=1) is action


def test_an_audit_keeps_to_a_nested_mask_and_still_finds_a_fault_within_it():
    options = {"only": "exception,invalid-mask", "steps": 1200, "time": 300}
    sound = rlvet.check(Switchboard, **options)
    assert (sound.verdict, sound.findings) == ("passed", ())
    (error,) = rlvet.check(HidesALamp, **options).findings
    assert "lamp is broken" in error.message
    assert error.evidence.recurred


def test_a_raise_under_a_mask_that_cannot_be_read_is_no_error():
    report = rlvet.check(OwnMask, only="exception,invalid-mask", steps=300, time=300)
    found = {(finding.rule, finding.severity) for finding in report.findings}
    assert found == {("exception", "warning"), ("invalid-mask", "warning")}
