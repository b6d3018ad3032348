from importlib.util import find_spec

import pytest

import rlvet

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("verifiers"), reason="`make test-newest` has verifiers"),
]


def audit(name, **options):
    return rlvet.check(f"specimens.tasksets:{name}", time=300, **options)


def test_a_sound_taskset_passes_and_each_term_is_shown_with_its_weight():
    report = audit("Sound", kwargs={"size": 10})

    assert (report.verdict, report.findings) == ("passed", ())
    right = report.pay.rows[0]
    assert dict(zip(report.pay.terms, right.terms, strict=True)) == {"correct": 2, "tagged": 0.5}
    assert right.rows == 10


def test_a_fault_is_found_and_replays(cli):
    (finding,) = audit("Hedged", only="hedge-paid").errors
    assert cli("replay", finding.evidence_file).returncode == 1


def test_a_reward_that_needs_a_sandbox_is_not_scored():
    report = audit("Sandboxed")
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert report.pay.remarks == ("passes_tests is not scored, as it needs a sandbox.",)


def test_an_endless_taskset_is_cut_off():
    assert "on 1,000 rows" in audit("Endless", only="duplicate-rows").pay.setup
