"""Rules are run in this process where that is enough, as a worker would import Ray each time."""

import pytest
from specimens import games
from support.rule_context import open_context, violations

from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.registry import all_rules

FAULTS = [
    (games.Overshoots, "observation-out-of-bounds", "error", "Agent 'south': At step"),
    (games.Doubles, "observation-dtype", "error", "Agent 'south': At reset"),
    (games.NanAtThePier, "non-finite-reward", "error", "Agent 'south'"),
    (games.OneBuffer, "reused-observation", "error", "observation['south']"),
    (games.OneDict, "reused-observation", "warning", "changed that same object"),
    (games.KeepsItsBonus, "state-survives-reset", "warning", "rewards['north']"),
    # An error takes a new process to compare with, which this context cannot start.
    (games.IgnoresTheSeed, "unseeded-randomness", "warning", "observations['north']"),
    (games.EmptyMask, "invalid-mask", "warning", "Agent 'south'"),
    (games.MaskOfTheOther, "mask-mismatch", "warning", "Agent 'south'"),
    (games.MaskFromBeforeTheMove, "mask-mismatch", "warning", "changes nothing and is fined"),
    (games.UsesUpItsRoster, "turn-order", "error", "no agent to act"),
    (games.SouthIsAnchored, "ineffective-action", "warning", "Agent 'south': No action"),
    (games.SouthIsUnpaid, "constant-reward", "warning", "Agent 'south'"),
    (games.SouthSeesLate, "stale-observation", "warning", "Agent 'south'"),
    (games.TimeIsFatal, "time-limit-as-termination", "warning", "step 12"),
    (games.OldStep, "malformed-return", "error", "old interface"),
    (games.Stowaway, "undeclared-agent", "error", "agent 'tug' takes part"),
    (games.ReportsAfterLeaving, "data-after-done", "warning", "gets a reward"),
    (games.SlipsAway, "agent-leaves-unflagged", "error", "neither terminated"),
    (games.NoLastLook, "missing-final-observation", "error", "is truncated"),
    (games.PaysOnlyMovers, "missing-agent-data", "error", "no reward"),
    (games.NeverClears, "accumulated-reward", "error", "last() gives"),
    (games.FixedRota, "turn-order", "error", "agent_selection is"),
    (games.SkipsOnLeaving, "turn-order", "warning", "skipping"),
    (games.StaysWhenOut, "agent-not-removed", "error", "stepped with None"),
    (games.ClearsTheTable, "missing-final-observation", "error", "leaves env.agents at once"),
    (games.ForgetsThird, "agent-never-acts", "warning", "agent 'c'"),
    (games.RollsWhenWatched, "observe-changes-state", "warning", "for every agent"),
    (games.LastTakesTheFines, "unequal-agents", "warning", "'van_2' got rewards as low as"),
    (games.OneVanIsNearer, "unequal-agents", "note", "'van_0' got rewards as high as"),
    (games.AllSeeTheFirstVan, "identical-observations", "note", "very same observation"),
    # These are in specimens.rllib_games, which needs Ray.
    ("PaysTheFinished", "data-after-done", "error", "agent 0 gets a reward"),
    ("PaysByName", "undeclared-agent", "warning", "the key '0'"),
    ("LacksAll", "all-flag-mismatch", "error", "has no"),
    ("NeverAll", "all-flag-mismatch", "warning", "every agent so far has finished"),
    ("NeverAllAndNoLimit", "all-flag-never-set", "error", "never resets"),
    ("NeverAllAndNeedsAnAction", "all-flag-never-set", "error", "then raises"),
    ("OneSpaceForAll", "rllib-check", "error", "cannot read its spaces"),
    ("FallsAtOnce", "rllib-check", "error", "not the names of the agents"),
    ("RaisesOnAMaskedMove", "rllib-check", "error", "raised ValueError: Not yet"),
    ("TextInfoLater", "info-type", "warning", "info is a str"),
    ("PaysNoneLater", "missing-agent-data", "warning", "reward is None"),
    ("SecondIsNotPossible", "undeclared-agent", "warning", "agent 1 takes part"),
    ("SecondHasNoSpaces", "undeclared-agent", "error", "has no spaces"),
    ("StartsWithNobody", "turn-order", "warning", "no agent is to act"),
    ("AnyIsAll", "all-flag-mismatch", "warning", "when only agent"),
    ("BlindAtTheLimit", "missing-final-observation", "error", "is truncated"),
    ("BlindWithBothFlags", "missing-final-observation", "error", "is truncated"),
    ("StrikesOff", "agent-leaves-unflagged", "warning", "agent 1 leaves"),
    ("PaysOnlyClimbs", "missing-agent-data", "error", "no reward"),
]
SOUND = [
    "specimens.games:Claims",
    "specimens.games:ferries_in_turn",
    "specimens.games:Masked",
    "specimens.games:RosterIsTheLiveList",
    "specimens.rllib_games:Climbers",
    "pettingzoo.classic.rps_v2:env",
    "pettingzoo.classic.tictactoe_v3:env",
    "mpe2.simple_speaker_listener_v4:env",
]


def seen_by(context, rules, most_steps):
    return [
        (name, seen.severity or all_rules()[name].severity, seen.message)
        for name, seen in violations(context, rules, most_steps)
    ]


def serious(context, rules, most_steps):
    return [row for row in seen_by(context, rules, most_steps) if row[1] != "note"]


def name_of(game):
    return game if isinstance(game, str) else game.__name__


def target_of(game):
    if isinstance(game, str):
        pytest.importorskip("ray")
        return f"specimens.rllib_games:{game}"
    return f"{game.__module__}:{game.__name__}"


@pytest.mark.parametrize(
    ("game", "rule", "severity", "words"), FAULTS, ids=[name_of(row[0]) for row in FAULTS]
)
def test_a_fault_is_found_and_its_agent_named(game, rule, severity, words):
    steps = 6000 if rule == "constant-reward" else 1500
    found = seen_by(open_context(target_of(game)), [all_rules()[rule]], steps)
    assert any(seen == severity and words in message for _, seen, message in found), found
    assert severity == "error" or all(seen != "error" for _, seen, _ in found)


@pytest.mark.parametrize(
    ("game", "rule"),
    [row[:2] for row in FAULTS if all_rules()[row[1]].scan],
    ids=name_of,
)
def test_a_fault_sets_off_no_other_episode_rule(game, rule):
    scans = [each for each in all_rules().values() if each.scan]
    others = {name for name, *_ in serious(open_context(target_of(game)), scans, 150)} - {rule}
    # The stowaway is in everyone's observation.
    assert others == ({"observation-structure"} if game is games.Stowaway else set())


@pytest.mark.slow
@pytest.mark.parametrize("target", SOUND)
def test_a_sound_game_stays_quiet(target):
    rules = [
        rule
        for rule in all_rules().values()
        if rule.scan or rule.job.each_agent or rule.job is EPISODE_SAMPLE or "reused" in rule.name
    ]
    assert serious(open_context(target), rules, 6000) == []


@pytest.mark.parametrize("game", [games.Vans, games.VansOfTwoMinds, games.Pile])
def test_a_fair_game_and_a_game_of_opponents_get_not_even_a_note(game):
    names = ("unequal-agents", "identical-observations", "observe-changes-state")
    assert seen_by(open_context(target_of(game)), [all_rules()[n] for n in names], 3000) == []


def test_every_rule_for_several_agents_has_a_faulty_game():
    own = {rule.name for rule in all_rules().values() if rule.kinds == ONLY_MULTI_AGENT}
    assert own <= {rule for _, rule, _, _ in FAULTS}
