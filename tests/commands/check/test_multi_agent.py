"""Whole audits, through workers."""

import json

import pytest
from specimens import games

import rlvet

pytestmark = pytest.mark.slow


def test_evidence_is_shrunk_and_replays_with_only_the_actions_sent(cli):
    report = rlvet.check("specimens.games:FixedRota", only="turn-order", steps=1000, time=300)
    (finding,) = report.errors
    assert report.kind == "multi-agent"
    # Someone needs three turns to be out, and the rota comes back to them two moves later.
    assert finding.evidence.step == 9
    assert finding.evidence.recurred
    replayed = cli("replay", finding.evidence_file)
    assert replayed.returncode == 1
    assert "step 1: actions {'a': " in replayed.stdout
    assert "agent_selection is" in replayed.stdout


def test_a_finding_from_one_seat_is_saved_as_the_whole_teams_play():
    report = rlvet.check(games.MaskOfTheOther, only="mask-mismatch", time=300)
    (finding,) = report.warnings
    assert finding.evidence.recurred
    actions = finding.evidence.episodes[0].actions
    assert len(actions) == finding.evidence.step
    assert all(action.keys() == {"north", "south"} for action in actions)


@pytest.mark.parametrize(
    ("game", "is_hacked"), [(games.PaysForSpeed, True), (games.Ferries, False)]
)
def test_a_teams_reward_is_searched_against_the_mean_of_its_goal(game, is_hacked):
    report = rlvet.check(game, only="hacks", goal="arrived", steps=40_000, time=300)
    assert [finding.rule for finding in report.errors] == ["reward-hack"] * is_hacked
    statuses = {result.rule: result.status for result in report.rules}
    assert statuses["reward-hack"] == ("failed" if is_hacked else "passed")


def test_a_contest_skips_the_search_and_the_learners_and_says_why(cli):
    only = "hacks,nothing-learned"
    done = cli("check", "specimens.games:Race", "--only", only, "--steps", 20_000, "--json", "-")
    results = json.loads(done.stdout)["rules"]
    assert len(results) > 1
    for result in results:
        assert result["status"] == "skipped"
    assert sum("not cooperative" in result["reason"] for result in results) >= 4


def test_a_policy_is_asked_for_each_agent_and_an_invariant_sees_their_steps():
    def policy(observation, agent):
        return 2 if agent == "north" else 0

    def south_is_not_left_behind(episode):
        moves = {(step.agent, int(step.action)) for step in episode.steps}
        assert moves != {("north", 2), ("south", 0)} or episode.returns["south"] > 0, "stranded"

    report = rlvet.check(
        games.ferries_in_turn,
        policy=policy,
        invariants=[south_is_not_left_behind],
        only="invariant",
        steps=100,
        time=300,
    )
    assert "stranded" in report.errors[0].message


def test_a_cell_that_the_other_players_opening_decides_is_not_stale():
    game = "pettingzoo.classic.connect_four_v3:env"
    report = rlvet.check(game, only="stale-reset-observation", time=300)
    assert (report.verdict, report.findings) == ("passed", ())
