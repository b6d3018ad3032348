import pytest
from specimens import odd_figures
from specimens.bases import Lift, Raft
from specimens.faulty import EXPECTED, MovesTheClassStart, OwnGenerator
from specimens.sound import SOUND

import rlvet
from rlvet.core.kinds import Kind
from rlvet.rules.registry import all_rules, select

pytestmark = pytest.mark.slow

FAMILIES = "contract,semantics"
TESTED_ELSEWHERE = {"crash", "hang", "out-of-memory", "invariant", "vector-reward"}


def serious(report):
    return {finding.rule: finding.message for finding in (*report.errors, *report.warnings)}


@pytest.mark.parametrize(
    ("specimen", "rule", "severity", "words"), EXPECTED, ids=[row[0].__name__ for row in EXPECTED]
)
def test_a_fault_is_found_and_recurs(specimen, rule, severity, words):
    (finding,) = rlvet.check(specimen, only=rule, time=300).findings
    assert (finding.rule, finding.severity) == (rule, severity)
    assert words in f"{finding.message} {finding.fix}"
    assert finding.evidence.recurred or severity == "note" or not finding.evidence.episodes


@pytest.mark.parametrize("specimen", [Lift, Raft, *SOUND], ids=lambda kind: kind.__name__)
def test_a_sound_environment_stays_quiet(specimen):
    report = rlvet.check(specimen, only=FAMILIES, time=300)
    assert serious(report) == {}
    assert report.verdict == "passed"


@pytest.mark.parametrize(
    ("specimen", "rule"), odd_figures.SOUND, ids=[row[0].__name__ for row in odd_figures.SOUND]
)
def test_sound_figures_that_look_odd_get_not_even_a_note(specimen, rule):
    report = rlvet.check(specimen, only=rule, time=300)
    assert (report.findings, report.tally()) == ((), {"passed": 1})


def test_an_episode_that_is_over_at_once_is_reported_without_its_symptoms():
    report = rlvet.check(odd_figures.ArrivedInCentimetres, only="semantics", time=300)
    assert list(serious(report)) == ["ended-at-reset"]


def test_a_stale_reward_replays_until_it_is_mended(cli):
    (finding,) = rlvet.check(
        "specimens.odd_figures:KeepsItsPayWhenStill", only="stale-reward"
    ).findings
    mended = cli("replay", finding.evidence_file, "--target", "specimens.odd_figures:Timed")
    assert (cli("replay", finding.evidence_file).returncode, mended.returncode) == (1, 0)


def test_every_rule_has_a_faulty_specimen():
    covered = {rule for _, rule, _, _ in EXPECTED} | TESTED_ELSEWHERE
    assert covered == {
        rule.name
        for rule in select(FAMILIES.split(","), (), all_rules())
        if Kind.SINGLE_AGENT in rule.kinds
    }


@pytest.mark.parametrize(
    ("specimen", "cause"),
    [(OwnGenerator, "unseeded-randomness"), (MovesTheClassStart, "state-survives-reset")],
)
def test_a_cause_is_reported_once_and_not_once_for_each_symptom(specimen, cause):
    report = rlvet.check(specimen, only=FAMILIES, steps=20_000, time=300)
    assert list(serious(report)) == [cause]
    (copying,) = (result for result in report.rules if result.rule == "copy-changes-behaviour")
    assert copying.status == "inconclusive"
    assert "does not repeat itself" in copying.reason


def test_a_declared_nondeterministic_environment_skips_the_comparisons():
    report = rlvet.check(OwnGenerator, only=FAMILIES, nondeterministic=True, time=300)
    statuses = {result.rule: result.status for result in report.rules}
    assert serious(report) == {}
    assert statuses["unseeded-randomness"] == "skipped"
    assert statuses["observation-out-of-bounds"] == "passed"
