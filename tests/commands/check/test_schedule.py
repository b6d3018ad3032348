"""How steps and seconds are shared among the jobs."""

import re
import time
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from specimens import awkward, crowded

import rlvet
from rlvet.commands.check.plan import default_steps, plan, share_out
from rlvet.core.target import ObjectRef
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules, select

TRAITS = [EnvTraits(), EnvTraits(goal=ObjectRef("laps"))]
RULES = [rule for rule in select((), (), all_rules()) if EnvTraits().kind in rule.kinds]


def by_family(jobs, amounts):
    totals = Counter()
    for planned, amount in zip(jobs, amounts, strict=True):
        totals[planned.family] += amount
    return totals


@given(st.sampled_from(TRAITS), st.integers(1, 3_000_000))
def test_a_plan_spends_its_steps_and_no_more(traits, steps):
    jobs = plan(RULES, steps, 0, traits)
    assert steps - 2 * len(jobs) <= sum(each.steps for each in jobs) <= steps


@pytest.mark.parametrize(("traits", "share"), [(TRAITS[0], 1 / 4), (TRAITS[1], 1 / 2)])
def test_a_goal_gives_the_search_half_of_a_small_budget(traits, share):
    jobs = plan(RULES, 40_000, 0, traits)
    assert by_family(jobs, (each.steps for each in jobs))["hacks"] == 40_000 * share


def test_a_small_budget_settles_the_cheap_rules_before_it_gives_any_more():
    traits = TRAITS[0]
    whole, small = (plan(RULES, n, 0, traits) for n in (default_steps(RULES, traits), 14_000))
    least = {each.job: each.least_steps for each in whole}
    assert {each.job.name for each in small if each.steps < least[each.job]} == {"training"}


def test_what_a_family_has_spent_comes_out_of_its_own_share():
    jobs = plan(RULES, default_steps(RULES, TRAITS[0]), 0, TRAITS[0])
    shares = share_out(jobs, 32, lambda _, steps: steps / 100, TRAITS[0], {"contract": 8})
    expected = {"contract": 2, "semantics": 10, "learning": 10, "hacks": 10}
    assert by_family(jobs, shares) == pytest.approx(expected)


@pytest.mark.slow
def test_a_starved_audit_is_inconclusive_and_says_in_one_line_what_more_time_would_buy():
    report = rlvet.check(awkward.Slow, only="contract", time=4)
    assert report.verdict == "inconclusive"
    pattern = r"--time 4 allowed \d+ steps on 1 worker \(.*\d s\)\. --time (\d+) should .* rules\."
    assert int(re.fullmatch(pattern, report.cut_short)[1]) > 8


@pytest.mark.slow
def test_an_audit_that_cannot_finish_goes_on_until_its_time_is_nearly_up():
    started = time.monotonic()
    report = rlvet.check(crowded.Counted, time=12, allow_write=".")
    assert time.monotonic() - started > 10
    assert "hacks" in report.cut_short and report.search.table


@pytest.mark.slow
def test_slow_seeding_is_paid_once_for_a_run_of_episodes_and_the_evidence_still_replays():
    options = {"only": "observation-out-of-bounds", "steps": 6000, "time": 600, "allow_write": "."}
    (finding,) = rlvet.check(crowded.SlowToSeed, **options).errors
    resets = Counter(Path("resets").read_text())
    assert finding.evidence.recurred and finding.evidence.episodes[0].seed is not None
    assert resets["u"] > 150
