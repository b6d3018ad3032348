"""The profile, from the counts to the terminal and the page."""

import io
import statistics
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from specimens.bases import Lift
from specimens.games import Vans
from specimens.odd_figures import Anglers, Shaft
from support.reports import passing
from support.rule_context import open_context

import rlvet
from rlvet.core.profile import (
    Distribution,
    EndedEpisodes,
    EntryRange,
    InfoEntry,
    NamedDistribution,
    Profile,
)
from rlvet.report.html import render_page
from rlvet.report.terminal import print_report
from rlvet.rollout.play_counts import PlayCounts
from rlvet.rules.scanner import EpisodeScanner

numbers = st.lists(st.floats(-1e90, 1e90), min_size=1, max_size=60)


def counted(target, scripts):
    context, counts = open_context(target), PlayCounts()
    context.observe(scanner := EpisodeScanner([], lambda _: None, counts))
    for seed, actions in scripts:
        context.session.play(seed, actions)
    context.observe(None)
    scanner.flush()
    return counts


def printed(report):
    console = Console(file=(text := io.StringIO()), width=100)
    print_report(console, report)
    return text.getvalue()


@given(numbers)
def test_a_distribution_agrees_with_its_values(values):
    summary = Distribution.of(Counter(values))
    assert (summary.low, summary.high) == (min(values), max(values))
    assert summary.median == statistics.median_low(values)
    assert summary.mean == pytest.approx(statistics.fmean(values), abs=1e-9 * max(map(abs, values)))
    assert all(share == values.count(value) / len(values) for value, share in summary.commonest)


@given(
    st.lists(st.tuples(st.integers(0, 99), st.lists(st.integers(0, 2), max_size=35)), max_size=8),
    st.integers(0, 8),
)
def test_the_profile_is_the_same_however_the_play_is_divided(scripts, cut):
    target = "specimens.odd_figures:Anglers"
    parts = counted(target, scripts[cut:])
    parts.merge(counted(target, scripts[:cut]))
    assert parts.profile() == counted(target, scripts).profile()


def test_the_figures_are_those_of_the_episodes_played():
    starts = [Shaft().reset(seed=seed)[0][0] for seed in range(3)]
    scripts = [(seed, [2] * 9) for seed in range(3)] + [(0, [0] * 30), (0, [1])]
    profile = counted("specimens.odd_figures:Shaft", scripts).profile()
    terminated, truncated = profile.endings
    assert (profile.steps, profile.stopped) == (sum(6 - floor for floor in starts) + 31, 1)
    assert (terminated.lengths.count, terminated.lengths.high) == (3, 6 - min(starts))
    assert (terminated.last_rewards.commonest, truncated.lengths.low) == (((-5, 1),), 30)
    assert [each.values.low for each in profile.rewards_by_action][2] == -5
    assert profile.observations[0] == EntryRange("observation[0]", 0, 6, 0, 6)


@pytest.mark.slow
@pytest.mark.parametrize("only", ["contract", "semantics", "hacks", "learning"])
def test_every_family_gives_a_profile_that_is_saved_and_shown(only):
    report = rlvet.check(Anglers, only=only, steps=12_000, time=300)
    report.save("report.json")
    assert rlvet.Report.load("report.json").profile == report.profile
    assert report.profile.info[0].name == "caught" and report.profile.info[0].high > 1
    assert "episodes of 30 steps" in printed(report)
    assert "What the environment does" in render_page([report])


@pytest.mark.slow
def test_each_agent_has_its_return():
    profile = rlvet.check(Vans, only="constant-reward", steps=2000).profile
    assert [each.name for each in profile.returns] == Vans().possible_agents
    assert [each.name for each in profile.observations] == ["observation[0]", "observation[1]"]
    assert (profile.rewards.low, profile.rewards.high) == (-2, 5)


@pytest.mark.slow
def test_rules_for_other_kinds_are_not_counted_as_skipped():
    report = rlvet.check(Lift, only="hang,turn-order,tool-schema", steps=2000)
    assert (report.tally(), len(report.rules)) == ({"passed": 1}, 3)


@given(numbers, st.text(max_size=300), st.integers(1, 40), st.booleans())
def test_the_terminal_gives_it_a_dozen_lines_at_most(values, name, number, is_alone):
    spread = Distribution.of(Counter(values))
    named = tuple(NamedDistribution(name, replace(spread, quantiles=(n,))) for n in range(number))
    profile = Profile(
        10**9,
        10**8,
        tuple(EndedEpisodes(word, spread, spread) for word in ("terminated", "truncated")),
        spread,
        named * is_alone,
        named[: 1 if is_alone else None],
        tuple(EntryRange(name, n, values[0], None, 1) for n in range(number)),
        (InfoEntry(name, name),) * number,
    )
    added = printed(passing(profile=profile)).count("\n") - printed(passing()).count("\n")
    assert added <= 12 + 1  # With the blank line after it.
