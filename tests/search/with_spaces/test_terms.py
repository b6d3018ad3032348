import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlvet.rollout.columns import numbers_in
from rlvet.search.with_spaces.terms import EACH_STEP, TermFinder

sizes = st.floats(0.01, 100) | st.floats(-100, -0.01)


def weights_of(step, episodes=5):
    """`step` takes three random numbers, and returns a reward and its `info`."""
    finder, rng = TermFinder(gamma=0.9), np.random.default_rng(0)
    for _ in range(episodes):
        steps = (step(*rng.normal(size=3)) for _ in range(30))
        finder.add([(reward, numbers_in(info)) for reward, info in steps])
    return finder.weights()


@given(sizes, sizes, sizes)
def test_any_weighted_sum_is_recovered_and_other_numbers_are_left_out(first, second, bonus):
    def step(a, b, c):
        return first * a + second * b + bonus, {"a": a, "deep": {"b": np.float64(b)}, "c": c}

    expected = {"a": first, "deep.b": second, EACH_STEP: bonus}
    assert weights_of(step) == pytest.approx(expected, rel=1e-6)


def test_names_that_sound_like_terms_are_none_unless_they_add_up():
    assert weights_of(lambda a, b, c: (a + b + c, {"reward_a": a, "reward_b": b})) == {}
    assert weights_of(lambda a, b, _: (a * b, {"reward_a": a, "reward_b": b})) == {}


def test_the_pay_for_a_speed_is_preferred_to_the_speed_and_the_total_is_no_term():
    def step(speed, effort, _):
        info = {"speed": speed, "reward_run": 2 * speed, "reward_ctrl": -(effort**2)}
        return 2 * speed - effort**2, info | {"reward": 2 * speed - effort**2}

    assert weights_of(step) == pytest.approx({"reward_run": 1, "reward_ctrl": 1})


def test_what_is_no_finite_number_is_passed_over():
    info = {"a": float("nan"), "b": "3", "c": np.ones(2), 4: True, "e": None, "f": 10**400}
    assert numbers_in(info) == {"4": 1.0}
