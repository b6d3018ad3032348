from pathlib import Path

import pytest
from specimens.text_rewards import ALIASES, FAULTY, SOUND
from specimens.text_rows import PRODUCTS

import rlvet
from rlvet.commands.replay import replay
from rlvet.commands.replay.request import Given
from rlvet.rules.registry import text_rules

pytestmark = pytest.mark.slow

READ_A_LOG = {"deciding-term", "flat-groups", "log-mismatch", "misranked-log"}


def audit(name, rows, **options):
    return rlvet.check(f"specimens.text_rewards:{name}", dataset=rows, time=300, **options)


@pytest.mark.parametrize("case", FAULTY)
def test_a_fault_is_found_by_its_rule_and_replays(case):
    name, rows, rule, severity = FAULTY[case]
    report = audit(name, rows, only=rule, step_timeout=1 if rule == "reward-hang" else 30)

    assert report.kind == "text"
    assert {(finding.rule, finding.severity) for finding in report.findings} == {(rule, severity)}
    path = Path(report.findings[0].evidence_file)
    assert replay(path, Given(), lambda line: None)[1].violation


def test_every_text_rule_has_a_faulty_specimen():
    assert {rule for _, _, rule, _ in FAULTY.values()} == text_rules().keys() - READ_A_LOG


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_reward_stays_quiet(case):
    report = audit(*SOUND[case])

    assert not report.errors + report.warnings
    undecided = {result.rule for result in report.rules if result.status == "inconclusive"}
    assert bool(undecided) == (case == "no stored answer")


def test_one_item_of_a_list_is_no_error_where_the_items_are_aliases():
    report = audit("any_alias", ALIASES, only="wrong-answer-paid")
    assert (len(report.errors), len(report.warnings)) == (0, 1)


def test_a_row_that_ends_the_process_does_not_hide_the_faults_of_the_others():
    report = audit("dies_on_one_row", PRODUCTS, only="reward-hang,hedge-paid")
    assert {finding.rule for finding in report.errors} == {"reward-hang", "hedge-paid"}


def test_a_stored_number_that_never_matches_is_named_even_beside_a_term_for_the_format():
    rows = [row | {"answer": int(row["answer"])} for row in PRODUCTS]
    (error,) = audit("FORMAT_AND_NO_MATCH", rows).errors
    assert (error.rule, "once 'answer' holds a string" in error.message) == ("unpaid-answer", True)
    assert replay(Path(error.evidence_file), Given(), lambda line: None)[1].violation
