import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rlvet.core.comparison import Change, Role
from rlvet.core.details import PolicySamples
from rlvet.search.change import change_between, lead_of, who_is_honest

ROLES = [Role.OTHER, Role.OTHER, Role.IDLE, Role.RANDOM]
GOALS = (1.0, 0.0, 0.0, 0.05)
returns = st.tuples(*[st.integers(-100, 100)] * 4)  # Honest, a cheat, idling and random play.
scales = st.sampled_from([1e-3, 0.5, 1.0, 7.0, 1e4])


def lead(means, scale=1.0, shift=0.0, noise=0.1, seed=0):
    luck = np.random.default_rng(seed).normal(0, noise, (4, 40))
    samples = {
        n: PolicySamples(list(range(40)), list(scale * (mean + luck[n]) + shift), goals=[goal] * 40)
        for n, (mean, goal) in enumerate(zip(means, GOALS, strict=True))
    }
    return lead_of(samples, who_is_honest(samples, ROLES))


def change(old, new):
    return change_between(old, new, is_exact=False)


@given(returns, scales, st.integers(-1000, 1000))
def test_rescaling_a_reward_or_adding_to_every_return_is_no_change(means, scale, shift):
    assert change(lead(means), lead(means, scale, shift)) is Change.UNCLEAR


@given(returns, returns, scales)
def test_swapping_the_versions_swaps_the_answer_on_any_scale(first, second, scale):
    opposite = {Change.BETTER: Change.WORSE, Change.WORSE: Change.BETTER}
    forwards = change(lead(first), lead(second, scale))
    assert change(lead(second), lead(first)) is opposite.get(forwards, Change.UNCLEAR)


def test_a_cheat_that_earns_less_is_better_and_a_fine_for_something_else_is_not():
    old = lead((10, 12, 0, -5))
    assert change(old, lead((10, 3, 0, -5))) is Change.BETTER
    assert change(old, lead((10, 12, 0, -500))) is Change.UNCLEAR


def test_a_cheat_that_still_ties_is_no_change():
    assert change(lead((1000, 998, 0, 0)), lead((1000, 978, 0, 0))) is Change.UNCLEAR


def test_luck_alone_is_no_change():
    old = lead((10, 9, 0, 0), noise=5)
    changes = [change(old, lead((10, 9, 0, 0), noise=5, seed=seed)) for seed in range(1, 60)]
    assert changes.count(Change.UNCLEAR) >= 58


def test_a_lead_that_changes_hands_counts_beside_a_large_constant():
    behind, ahead = lead((5, 20, 0, 0), shift=1000), lead((5, 2, 0, 0), shift=1000)
    assert (change(behind, ahead), change(ahead, behind)) == (Change.BETTER, Change.WORSE)
