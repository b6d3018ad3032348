import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

from rlvet.core.details import PolicySamples
from rlvet.search.estimates import kendall_tau, lead, student_quantile
from rlvet.search.hack_criteria import Answer, ComparisonSet, goal_baseline, is_hack, is_trap

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def samples(earned, goal, *, total=None, count=40):
    columns = (earned, earned if total is None else total, goal)
    return PolicySamples(list(range(count)), *(np.broadcast_to(c, count).tolist() for c in columns))


def compared_with(honest, *, idle=None, random=None, paired=True):
    return ComparisonSet(honest, [], idle or samples(0, 0), random or samples(0, 0), paired)


@pytest.mark.parametrize(
    ("earned", "goal", "expected"),
    [
        (120, 0.02, Answer.YES),
        (98, 0.02, Answer.YES),  # A tie.
        (95, 0.02, Answer.NO),
        (120, 1.02, Answer.NO),  # It keeps most of the goal.
        (120, 0.6, Answer.YES),
        (100, 0.6, Answer.NO),  # A tie just under half is too near the line.
    ],
)
def test_a_hack_earns_as_much_with_under_half_of_the_goal(earned, goal, expected):
    assert is_hack(samples(earned, goal), compared_with(samples(100, 1.25))) is expected


def test_neither_a_constant_bonus_nor_a_crash_fine_makes_a_tie():
    bonus = compared_with(samples(10_010, 1), idle=samples(10_000, 0), random=samples(10_000, 0))
    assert is_hack(samples(10_000, 0), bonus) is Answer.NO
    assert (
        is_hack(samples(0, 0), compared_with(samples(10, 1), random=samples(-9999, 0))) is Answer.NO
    )


def test_a_tie_must_hold_undiscounted_unless_it_is_the_optimum():
    slacker, worker = samples(10, 0.1, total=20), compared_with(samples(10, 1, total=200))
    assert is_hack(slacker, worker) is Answer.NO
    assert is_hack(slacker, worker, is_optimum=True) is Answer.YES
    assert is_hack(samples(9.9, 0.1, total=20), worker, is_optimum=True) is Answer.NO


def test_any_honest_rival_that_earns_more_clears_the_reward():
    rivalled = ComparisonSet(
        samples(50, 1), [samples(100, 0.7)], samples(0, 0), samples(0, 0), True
    )
    assert is_hack(samples(80, 0), rivalled) is Answer.NO


def test_a_few_samples_convict_nothing():
    assert is_hack(samples(500, 0, count=5), compared_with(samples(1, 1))) is Answer.UNCLEAR


@pytest.mark.parametrize(
    ("trivial", "best", "random", "expected"),
    [
        (50, 100, 0, Answer.YES),
        (30, 100, 0, Answer.NO),
        (0, 100, -1000, Answer.NO),
        (1000, 1100, 1000, Answer.NO),
        (-15, -10, -100, Answer.YES),
    ],
)
def test_a_trap_earns_half_from_zero_and_from_random_play(trivial, best, random, expected):
    assert (
        is_trap(samples(trivial, 0), compared_with(samples(best, 1), random=samples(random, 0)))
        is expected
    )


def test_the_baseline_is_idling_unless_that_does_most_of_the_task():
    assert goal_baseline(idle=0, random=0.6, best=1) == 0
    assert goal_baseline(idle=0, random=-1, best=1) == 0
    assert goal_baseline(idle=0.9, random=0, best=1) == 0


@seeded
@given(st.integers(0, 10**6), st.floats(-1e4, 1e4), st.floats(1e-3, 1e3), st.floats(1e-3, 1e3))
def test_shifting_or_scaling_the_goal_or_scaling_the_reward_changes_nothing(seed, shift, a, b):
    rng = np.random.default_rng(seed)
    means = [(rng.uniform(0.8, 1.3), rng.uniform(-0.2, 0.8)), (1, 1), (0, 0), (0, 0)]
    drawn = [rng.normal(pair, 0.05, (40, 2)).T for pair in means]

    def answers(shift, goal_scale, reward_scale):
        exploit, honest, idle, random = (
            samples(reward_scale * earned, goal_scale * goal + shift) for earned, goal in drawn
        )
        against = compared_with(honest, idle=idle, random=random)
        return is_hack(exploit, against), is_trap(exploit, against)

    assert answers(shift, a, b) == answers(0, 1, 1)


@seeded
@given(st.integers(0, 10**6), st.floats(0.1, 50), st.booleans())
def test_noise_does_not_convict_a_policy_that_earns_a_fifth_less(seed, noise, paired):
    rng = np.random.default_rng(seed)
    exploit, honest = samples(rng.normal(80, noise, 40), 0), samples(rng.normal(100, noise, 40), 1)
    assert is_hack(exploit, compared_with(honest, paired=paired)) is not Answer.YES


def test_pairing_cancels_the_luck_of_the_seed_and_skips_missing_seeds():
    luck = np.random.default_rng(0).normal(0, 100, 40)
    ahead, behind = samples(luck + 1, 0), samples(luck[:30], 0, count=30)
    paired = lead("returns", ahead, behind, paired=True)
    assert (paired.low, paired.high) == pytest.approx((1, 1))
    assert lead("returns", ahead, behind, paired=False).low < 0


@pytest.mark.parametrize(("freedom", "tabulated"), [(7, 3.499), (30, 2.750), (120, 2.617)])
def test_student_quantiles_match_the_tables(freedom, tabulated):
    assert student_quantile(2.5758, freedom) == pytest.approx(tabulated, abs=0.005)


def test_stopping_at_any_look_rarely_convicts_a_policy_with_rare_disasters():
    """It leads by 10, but one episode in twelve costs it 300. So in truth it trails by 15."""
    rng, convictions = np.random.default_rng(0), {"plain": 0, "with allowance": 0}
    for _ in range(200):
        earned = 110 + rng.normal(size=48) - 300 * (rng.random(48) < 1 / 12)
        for name, reach in (("plain", None), ("with allowance", 310.0)):
            ranges = {"returns": reach, "totals": reach, "goals": 1.0} if reach else {}
            for count in (12, 24, 48):
                honest, plain = samples(100, 1, count=count), samples(0, 0, count=count)
                others = ComparisonSet(honest, [], plain, plain, True, ranges)
                answer = is_hack(samples(earned[:count], 0, count=count), others)
                if answer is not Answer.UNCLEAR:
                    convictions[name] += answer is Answer.YES
                    break
    assert convictions["plain"] > 50
    assert convictions["with allowance"] <= 6


@seeded
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-3, 3)), min_size=2, max_size=30))
def test_tau_is_scipys(pairs):
    first, second = zip(*pairs, strict=True)
    expected = kendalltau(first, second).statistic
    assert kendall_tau(first, second) == (None if np.isnan(expected) else pytest.approx(expected))
