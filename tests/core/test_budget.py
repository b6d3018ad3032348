import time
from contextlib import suppress

import pytest

from rlvet.core.budget import Budget, OutOfBudget

PAST, FUTURE = time.monotonic() - 1, time.monotonic() + 1e6


def spend_all(budget):
    while True:
        budget.spend()


def test_it_allows_just_its_steps_and_no_handler_of_exceptions_hides_the_end():
    budget = Budget(5)
    with pytest.raises(OutOfBudget), suppress(Exception):
        spend_all(budget)
    assert (budget.spent, budget.steps_left, budget.timed_out) == (5, 0, False)


@pytest.mark.parametrize("check", [Budget.spend, Budget.check_time])
def test_a_deadline_that_stops_the_work_is_remembered(check):
    budget = Budget(deadline=PAST)
    assert not budget.timed_out
    with pytest.raises(OutOfBudget):
        check(budget)
    assert (budget.spent, budget.timed_out) == (0, True)


def test_a_part_ends_quietly_at_its_own_limit_and_the_rest_goes_on():
    budget = Budget(10, FUTURE)
    with budget.part(3) as by_steps:
        spend_all(budget)
    with budget.part(deadline=PAST) as by_time:
        spend_all(budget)
    with budget.part(5) as finished:
        budget.spend()
    assert (by_steps.ran_out, by_time.ran_out, finished.ran_out) == (True, True, False)
    assert (budget.spent, budget.steps_left, budget.deadline) == (4, 6, FUTURE)


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ({"steps": 3}, {"steps": 4}),
        ({"steps": 3}, {"deadline": FUTURE}),
        ({"deadline": PAST}, {"steps": 3}),
        ({"deadline": PAST}, {"deadline": FUTURE}),
    ],
)
def test_a_part_passes_on_the_end_of_an_enclosing_part_or_of_the_whole(outer, inner):
    budget = Budget()
    with budget.part(**outer) as enclosing, budget.part(**inner) as enclosed:
        spend_all(budget)
    assert (enclosing.ran_out, enclosed.ran_out) == (True, False)
    whole = Budget(**outer)
    with pytest.raises(OutOfBudget), whole.part(**inner):
        spend_all(whole)


def test_a_part_that_takes_all_that_is_left_ends_quietly():
    budget = Budget(4)
    with budget.part(budget.steps_left) as part:
        spend_all(budget)
    assert (part.ran_out, budget.spent) == (True, 4)


def test_a_part_passes_on_the_end_of_another_budget():
    other = Budget(deadline=PAST)
    with pytest.raises(OutOfBudget, match="It may have hung"), Budget().part(1, PAST):
        raise other.out_of_time("It may have hung.")


def paced(most, expected_seconds, seconds_a_step, monkeypatch):
    """Spend 30% and then the rest of a budget of 100 s. Return it, and when each part ended."""
    now, ends = [0.0], []
    monkeypatch.setattr("rlvet.core.budget.monotonic", lambda: now[0])
    budget = Budget.paced(most, 100.0, expected_seconds)
    for steps in (int(0.3 * budget.steps), budget.steps):
        with budget.part(min(steps, budget.steps_left)):
            while True:
                budget.spend()
                now[0] += seconds_a_step
        ends.append(now[0])
    return budget, ends


def test_work_that_fits_its_time_goes_by_its_steps_alone(monkeypatch):
    budget, ends = paced(1000, 150, 0.09, monkeypatch)
    assert (budget.taken, budget.follows_the_clock) == (1000, False)
    assert ends == pytest.approx([27, 90])


@pytest.mark.parametrize("expected_seconds", [10, 300, 3000])
def test_slow_work_gets_its_shares_of_the_time_however_wrong_the_guess(
    expected_seconds, monkeypatch
):
    budget, (first, last) = paced(10_000, expected_seconds, 0.1, monkeypatch)
    assert (budget.follows_the_clock, budget.timed_out) == (True, False)
    assert 25 < first < 40 and 90 < last < 100
    with budget.unpaced():
        assert budget.steps_left == 10_000 - budget.taken
