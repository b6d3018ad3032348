import pytest
from specimens import objectives

import rlvet

pytestmark = pytest.mark.slow

REWARD_RULES = "reward-type,non-finite-reward,vector-reward,accumulated-reward,exception"


def audit(target, **options):
    return rlvet.check(target, **{"only": REWARD_RULES, "steps": 1200, "time": 300} | options)


@pytest.mark.parametrize(
    "target", [objectives.wrapped, objectives.shared_load, objectives.TwoLifts]
)
def test_a_declared_vector_is_added_up_with_equal_weights_and_a_note_says_so(target):
    report = audit(target)
    (note,) = report.findings
    assert (report.verdict, note.severity) == ("passed", "note")
    assert "equal weights" in note.message


@pytest.mark.parametrize(
    ("target", "weights", "invariant"),
    [
        (objectives.Fares, "3,0.5", objectives.pays_three_for_service_and_half_for_energy),
        (objectives.PlainZero, "3,0.5", objectives.pays_three_for_service_and_half_for_energy),
        (objectives.shared_load, [0, 2], objectives.pays_each_for_the_second_objective_alone),
    ],
)
def test_the_rules_see_the_weighted_sum(target, weights, invariant):
    options = {"only": f"{REWARD_RULES},invariant", "invariants": invariant, "steps": 2500}
    assert audit(target, reward_weights=weights, **options).findings == ()
    assert [finding.rule for finding in audit(target, **options).errors] == ["invariant"]


@pytest.mark.parametrize(
    ("target", "weights", "rule", "severity", "words"),
    [
        (objectives.NanEnergy, [1, 0], "non-finite-reward", "error", "[1.0, nan]"),
        (objectives.Undeclared, None, "reward-type", "error", "shape (2,)"),
        (objectives.ThirdEntry, [1, 1], "vector-reward", "error", "has shape (3,)"),
        (objectives.SecondLiftUnpaid, None, "vector-reward", "error", "has shape (1,)"),
        (objectives.Overdraws, [1, 1], "vector-reward", "error", "reward[1] is -2"),
        (objectives.PlainBonus, [1, 1], "vector-reward", "warning", "10.0, and not a vector"),
    ],
)
def test_a_faulty_vector_is_found(target, weights, rule, severity, words):
    report = audit(target, reward_weights=weights)
    (finding,) = (*report.errors, *report.warnings)
    assert (finding.rule, finding.severity, finding.evidence.recurred) == (rule, severity, True)
    assert words in finding.message


def test_a_wrapper_may_add_the_entries_up_itself():
    assert audit(objectives.added_up).findings == ()


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (objectives.Fares, r"has 3 numbers, but reward_space has shape \(2,\)"),
        (objectives.Undeclared, "declares none"),
    ],
)
def test_weights_that_do_not_fit_are_refused(target, words):
    with pytest.raises(rlvet.UsageError, match=words):
        audit(target, reward_weights=[1, 1, 1])


def test_weights_that_would_do_nothing_are_refused():
    with pytest.raises(rlvet.UsageError, match="gives one number"):
        audit(objectives.added_up, reward_weights=[1, 1])
