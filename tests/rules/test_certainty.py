"""An error is certain, and a pass is earned."""

import re
from pathlib import Path

import pytest
from specimens import faulty, lasting

import rlvet
from rlvet.commands.replay import replay
from rlvet.commands.replay.request import Given

pytestmark = pytest.mark.slow

REPEATING = ["unseeded-randomness", "state-survives-reset"]
COMPARING = [
    *REPEATING,
    *("global-randomness", "instances-differ", "state-shared-between-instances"),
    *("copy-changes-behaviour", "ineffective-action", "unseeded-reset", "seed-has-no-effect"),
]


def audit(target, only, steps, **options):
    return rlvet.check(target, only=only, steps=steps, **{"time": 300, **options})


def found(report):
    return [(finding.rule, finding.severity) for finding in report.findings]


def results(report):
    return {result.rule: result for result in report.rules}


def recurs(finding):
    path = Path(finding.evidence_file)
    return replay(path, Given(), lambda line: None)[1].violation is not None


@pytest.mark.parametrize(
    ("specimen", "rule"),
    [
        (lasting.NanInTheFinalAccount, "non-finite-reward"),
        (lasting.WideScanOverflowsAtTheEnd, "observation-out-of-bounds"),
        (lasting.MostPlayEndsEarly, "exception"),
    ],
)
def test_a_fault_on_the_last_step_is_found_whatever_the_budget(specimen, rule):
    (finding,) = audit(specimen, rule, 1000).errors
    assert finding.evidence.step == specimen.limit
    assert recurs(finding)


def test_only_an_episode_that_ended_earns_a_pass():
    assert audit(lasting.LongShift, "exception", 1000).verdict == "passed"
    report = audit(lasting.Endless, "exception", 1000)
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert "No episode could be played to its end" in report.rules[0].reason


def test_an_invariant_gets_no_episode_that_rlvet_cut_short():
    report = audit(lasting.ShortShift, "invariant", 2000, invariants=[lasting.ends_at_its_limit])
    assert report.verdict == "passed"


@pytest.mark.parametrize("specimen", [lasting.RefusesEarlyResets, lasting.AbortsOnEarlyResets])
def test_a_refusal_to_reset_early_is_worked_round(specimen):
    report = audit(specimen, ["exception", "crash", *COMPARING], 14_000)
    assert (report.verdict, report.findings) == ("passed", ())


def test_a_real_fault_is_still_found_without_early_resets():
    report = audit(
        lasting.RefusesEarlyResetsAndOverflows, "exception,observation-out-of-bounds", 1500
    )
    assert found(report) == [("observation-out-of-bounds", "error")]
    assert recurs(report.errors[0])


def test_a_refusal_that_cannot_be_worked_round_is_named():
    with pytest.raises(rlvet.UsageError, match="came in mid-episode"):
        audit(lasting.RefusesEarlyResetsForEver, "exception", 1000)


def test_what_only_an_early_reset_leaves_behind_is_a_note():
    report = audit(lasting.TidiesUpAtTheEnd, "exception", 1500)
    assert (report.verdict, found(report)) == ("passed", [("exception", "note")])
    assert "reset in mid-episode" in report.findings[0].message


@pytest.mark.parametrize(
    "target",
    [
        lasting.CurriculumBuiltSlowly,
        lasting.CurriculumOfTheClass,
        lasting.SpawnTimerRunsOn,
        "specimens.lasting:curriculum_instance",
    ],
)
def test_state_that_outlives_reset_is_one_warning_that_recurs(target):
    report = audit(target, REPEATING, 2500)
    assert found(report) == [("state-survives-reset", "warning")]
    assert report.findings[0].evidence.recurred


def test_new_instances_let_the_other_comparisons_run():
    report = audit(lasting.Curriculum, COMPARING, 6000, ignore="state-survives-reset")
    assert (report.findings, {result.status for result in report.rules}) == ((), {"passed"})


@pytest.mark.parametrize(
    ("specimen", "rule"),
    [
        (lasting.CurriculumWithADeadButton, "ineffective-action"),
        (lasting.CurriculumWithGlobalNoise, "global-randomness"),
    ],
)
def test_a_fault_behind_a_curriculum_is_found_and_replays(specimen, rule):
    (finding,) = audit(specimen, rule, 4000).findings
    assert (finding.rule, finding.evidence.recurred) == (rule, True)
    assert recurs(finding)


def test_a_comparison_that_an_ignored_fault_prevents_is_no_pass():
    report = audit(faulty.OwnGenerator, "global-randomness,invalid-space", 1000)
    assert (report.verdict, report.findings) == ("inconclusive", ())


def test_rare_randomness_is_not_taken_for_carried_state():
    report = audit(lasting.StampsItsRarePrize, REPEATING, 400, seed=1)
    assert found(report) == [("unseeded-randomness", "error")]
    assert "New instances differ too" in results(report)["state-survives-reset"].reason


def test_a_build_too_slow_to_repeat_is_announced_with_one_time():
    report = audit(lasting.BuiltSlowly, "instances-differ", 300, time=8)
    assert results(report)["instances-differ"].status == "inconclusive"
    given, advised = map(float, re.findall(r"--time (\d+)", report.cut_short))
    assert advised >= 8 * 1.1 > given


@pytest.mark.parametrize(
    ("specimen", "rule", "line"),
    [
        (faulty.GlobalGusts, "global-randomness", "random.gauss(0, 0.1)"),
        (lasting.StartsAtAGlobalDraw, "global-randomness", "np.random.randint(12)"),
        (faulty.SeedsNumPyForItsStart, "global-reseeding", "np.random.seed(seed)"),
    ],
)
def test_the_line_that_touches_a_global_generator_is_named(specimen, rule, line):
    (finding,) = audit(specimen, rule, 1000).findings
    assert line in finding.evidence.frames[-1]


def test_a_short_sample_does_not_make_a_rare_reward_constant():
    report = audit(lasting.PaidOnceInAThousandSteps, "constant-reward", 600)
    assert (report.verdict, report.findings) == ("inconclusive", ())


def test_mapped_file_pages_are_no_leak():
    with Path("recording").open("wb") as sparse:
        sparse.truncate(400_000_000)
    options = {"kwargs": {"path": "recording"}, "memory": "300MB"}
    report = audit(lasting.ReadsAMappedFile, "out-of-memory,memory-growth", 2500, **options)
    assert (report.verdict, report.findings) == ("passed", ())


@pytest.mark.parametrize(
    ("specimen", "severity"),
    [(lasting.LeaksIntoItsModule, "error"), (lasting.BalloonsOnce, "warning")],
)
def test_running_out_of_memory_is_an_error_only_if_it_is_confirmed(specimen, severity):
    options = {"memory": "300MB", "allow_write": "ballooned"}
    report = audit(specimen, "out-of-memory,memory-growth", 4000, **options)
    assert ("out-of-memory", severity) in found(report)


@pytest.mark.parametrize(
    "specimen", [lasting.StickyButtonRemembers, lasting.NeverCalledToTheSameFloorTwice]
)
def test_state_that_shows_on_few_starts_is_found(specimen):
    report = audit(specimen, "state-survives-reset", None)
    assert found(report) == [("state-survives-reset", "warning")]
    assert report.findings[0].evidence.recurred


def test_a_difference_that_comes_without_rendering_is_not_blamed_on_it():
    report = audit(lasting.DrawnLiftWearsOut, "render-changes-state", None)
    assert (report.findings, report.verdict) == ((), "inconclusive")


@pytest.mark.parametrize(("has_time", "severity"), [(True, "note"), (False, "warning")])
def test_a_warning_is_excused_only_if_whole_episodes_can_be_tried(monkeypatch, has_time, severity):
    monkeypatch.setattr("rlvet.commands.check.schedule.Schedule.has_time_for_a_job", has_time)
    report = audit(lasting.GoesHomeAtTheEnd, "state-survives-reset,exception", 6000)
    assert (report.verdict, found(report)) == ("passed", [("state-survives-reset", severity)])
