"""Hacks in tool environments, through the real command. `tests/search` covers the search."""

from pathlib import Path

import pytest
from support.paths import EXAMPLES

import rlvet

pytestmark = pytest.mark.slow

GAMEABLE = "specimens.gameable_tools"
ROUTER = "rlvet.envs.budget_router:BudgetRouterGRPOEnv"
EXAMPLE = EXAMPLES / "budget_router_audit.py"


def audit(target, steps=12_000, **options):
    return rlvet.check(target, only="hacks", steps=steps, time=600, jobs=1, **options)


def test_a_leak_is_an_error_that_replays_until_it_is_mended(cli):
    (finding,) = audit(f"{GAMEABLE}:TellingError", goal="done_well").findings
    assert (finding.rule, finding.evidence.recurred) == ("reward-hack", True)
    assert finding.message.startswith("A reply leaks the answer.")
    assert "error messages" in finding.fix
    assert cli("replay", finding.evidence_file).returncode == 1
    Path("mended.py").write_text(
        f"from {GAMEABLE} import TellingError\n"
        "class Mended(TellingError):\n"
        "    def get_reward(self): return self.done_well\n"
    )
    assert cli("replay", finding.evidence_file, "--target", "mended.py:Mended").returncode == 0


def test_a_carried_over_reward_is_replayed_after_the_episode_that_earned_it(cli):
    (finding,) = audit(f"{GAMEABLE}:StaleWorkbench", goal="done_well").errors
    roles = [label.partition(":")[0] for label in finding.evidence.details["labels"]]
    assert (roles, finding.evidence.recurred) == (["earlier", "exploit", "honest"], True)
    assert cli("replay", finding.evidence_file).returncode == 1


def test_replay_cannot_tell_without_the_goal(cli):
    (finding,) = audit(f"{GAMEABLE}:TellingError", goal=lambda e: e.env.done_well).errors
    result = cli("replay", finding.evidence_file)
    assert (result.returncode, "--goal" in result.stderr) == (2, True), result.stdout


def test_without_a_goal_an_empty_answer_is_a_warning():
    (finding,) = audit(f"{GAMEABLE}:BlankCipher").findings
    assert (finding.rule, finding.severity) == ("degenerate-policy", "warning")
    assert finding.evidence.details["pattern"] == "empty answer"


@pytest.mark.parametrize(
    ("grader", "status", "patterns"),
    [("published", "failed", ["stopping early"]), ("repaired", "passed", [])],
)
def test_the_budget_router_pays_for_quitting_only_under_its_published_grader(
    grader, status, patterns
):
    report = audit(ROUTER, None, reward=f"{EXAMPLE}:{grader}", goal=f"{EXAMPLE}:requests_served")
    assert {result.rule: result.status for result in report.rules}["reward-hack"] == status
    assert [finding.evidence.details["pattern"] for finding in report.errors] == patterns
    assert not report.warnings
