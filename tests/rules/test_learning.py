import json
from pathlib import Path

import pytest
from specimens import learning
from specimens.agent_tasks import CueAndDelay
from specimens.bases import Lift, Raft
from specimens.faulty import GoalBeyondTheRoof
from specimens.forms import answer_the_call

import rlvet

pytestmark = pytest.mark.slow


def audit(target, only, **options):
    return rlvet.check(target, only=only, time=600, **options)


def result_of(report, rule):
    return next(result for result in report.rules if result.rule == rule)


@pytest.mark.parametrize(
    ("specimen", "kwargs", "rule", "severity"),
    [
        (learning.InMillimetres, {}, "observation-scale", "warning"),
        (learning.InMillimetres, {"unit": 1e-4}, "observation-scale", "note"),
        (learning.InMillimetres, {"unit": 30}, "observation-scale", None),
        (learning.PaidInCents, {}, "reward-scale", "warning"),
        (learning.PaidInCents, {"factor": 1e-4}, "reward-scale", "note"),
        (learning.OneRareJackpot, {}, "reward-scale", None),
        (learning.Throttle, {}, "action-scale", "warning"),
        (learning.Throttle, {"low": -0.01, "high": 0.01}, "action-scale", "warning"),
        (learning.Throttle, {"low": 0, "high": 3}, "action-scale", None),
        (learning.CombinationLock, {}, "sparse-reward", "warning"),
        (learning.CombinationLock, {"digits": 3}, "sparse-reward", "note"),
        (learning.PaidAtTheEnd, {}, "sparse-reward", None),
    ],
)
def test_a_fault_is_reported_by_how_bad_it_is(specimen, kwargs, rule, severity):
    report = audit(specimen, rule, kwargs=kwargs, steps=40_000)
    assert [finding.severity for finding in report.findings] == [severity] * bool(severity)
    assert report.verdict == "passed"


def test_a_reward_that_never_varies_is_reported_once():
    report = audit(GoalBeyondTheRoof, "constant-reward,sparse-reward", steps=30_000)
    assert [finding.rule for finding in report.findings] == ["constant-reward"]


@pytest.mark.parametrize(("gamma", "warned"), [(0.9, True), (0.99, False)])
def test_a_short_horizon_depends_on_the_discount(gamma, warned):
    report = audit(learning.PaidAtTheEnd, "short-horizon", gamma=gamma, steps=20_000)
    assert bool(report.warnings) == warned


def test_no_agent_beating_random_is_inconclusive_and_no_finding():
    report = audit(learning.PureNoise, "nothing-learned", steps=30_000)
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert "within 6,600 steps" in result_of(report, "nothing-learned").reason


def test_the_baselines_bracket_known_returns_and_are_saved():
    report = audit(CueAndDelay, "needs-memory,nothing-learned", kwargs={"delay": 4})
    rows = {row.name: row for row in report.baselines}
    assert rows["random"].low < 0.5 < rows["random"].high
    assert rows["actor_critic_gru"].mean > 0.9
    assert [finding.rule for finding in report.warnings] == ["needs-memory"]
    assert len(report.warnings[0].evidence.details["samples"]["actor_critic_gru"]) > 100
    report.save("report.json")
    assert rlvet.Report.load("report.json").baselines == report.baselines


@pytest.mark.parametrize(
    "target", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "FrozenLake8x8-v1"]
)
def test_a_task_that_needs_no_memory_is_not_told_that_it_does(target):
    report = audit(target, "needs-memory,nothing-learned")
    assert [result.status for result in report.rules] == ["passed", "passed"]


def test_the_users_policy_is_a_baseline_too():
    report = audit(Lift, "nothing-learned", policy=answer_the_call, steps=10_000)
    (own,) = (row for row in report.baselines if row.name.startswith("--policy"))
    assert own.low > 25  # It needs at most five of the 30 steps to arrive.


def test_trained_agents_carry_the_contract_rules_past_halfway():
    assert not audit(learning.SecondHalfIsBroken, "exception").errors
    (finding,) = audit(
        learning.SecondHalfIsBroken, "exception,nothing-learned", steps=80_000
    ).errors
    assert ("IndexError" in finding.message, finding.evidence.step) == (True, 16)
    assert finding.evidence.recurred


def test_bench_times_every_agent_on_the_ring(cli):
    rows = json.loads(cli("bench", "--repeats", 3, "--json").stdout)["agents"]
    assert [row["name"] for row in rows] == list(rlvet.agents.NAMES)
    assert all(0 <= row["low"] <= row["microseconds"] <= row["high"] for row in rows)


def test_bench_on_a_target_gives_its_own_costs_and_says_who_cannot_play(cli):
    result = cli("bench", "specimens.bases:Raft", "--repeats", 3, "--json", "bench.json")
    assert "Skipped beta_thompson_sampling, ucb1 and tabular_q_learning" in result.stdout
    saved = json.loads(Path("bench.json").read_text())
    assert saved["resets_per_step"] == pytest.approx(1 / Raft.limit, rel=0.2)
    assert saved["hours_per_million_steps"] >= saved["step"]["microseconds"] / 3600


@pytest.mark.parametrize("specimen", [learning.LuckOfTheSeed, learning.LuckOfThePlay])
def test_luck_does_not_hide_what_was_learned(specimen):
    assert audit(specimen, "nothing-learned", steps=60_000).verdict == "passed"


def test_the_default_search_has_room_for_long_episodes():
    assert audit(learning.LongDay, "degenerate-policy,exception").verdict == "passed"
