import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from specimens import awkward
from specimens.bases import Lift
from support.processes import is_running, wait_until

import rlvet

pytestmark = pytest.mark.slow

QUICK = {"only": "contract,semantics", "steps": 12_000, "time": 300}


def statuses(report):
    return {result.rule: result.status for result in report.rules}


@pytest.mark.parametrize(
    ("specimen", "options", "rule", "words"),
    [
        (awkward.Segfaults, {}, "crash", "SIGSEGV"),
        (awkward.Quits, {}, "crash", "sys.exit(0)"),
        (awkward.QuitsAtOnce, {}, "crash", "exit status 0"),
        (awkward.SpinsHoldingTheInterpreter, {"step_timeout": 1}, "hang", "within 1 s"),
        (awkward.Balloons, {"memory": "600MB"}, "out-of-memory", "cap of 600.0 MB"),
    ],
)
def test_a_death_is_a_finding_and_other_rules_still_report(specimen, options, rule, words):
    report = rlvet.check(specimen, only=[rule, "reward-type", "reused-info"], time=300, **options)
    (finding,) = report.errors
    assert (finding.rule, finding.evidence.recurred) == (rule, True)
    assert words in finding.message
    assert finding.evidence.step == len(finding.evidence.episodes[-1].actions) >= 7
    assert statuses(report)["reward-type"] == statuses(report)["reused-info"] == "passed"


def test_a_crash_shows_the_users_frames_and_what_was_printed():
    (finding,) = rlvet.check(awkward.Segfaults, only="crash", time=300).errors
    assert any(
        "awkward.py" in frame and "string_at(0)" in frame for frame in finding.evidence.frames
    )
    assert "motor overheated" in finding.evidence.output


def test_an_action_that_always_kills_is_avoided_afterwards():
    report = rlvet.check(awkward.DiesOnOneAction, only="crash,reward-type", time=300)
    assert report.errors[0].evidence.episodes[-1].actions == (1,)
    assert statuses(report)["reward-type"] == "passed"


def test_a_fault_that_does_not_recur_says_so(cli):
    result = cli(
        "check", "specimens.awkward:FailsOnce", "--only", "exception", "--allow-write", "failed"
    )
    assert result.returncode == 0
    assert "did NOT recur" in " ".join(result.stdout.split())
    assert "-> failed" in result.stdout


def test_a_slow_first_call_is_no_hang():
    report = rlvet.check(awkward.SlowToStart, only="hang", step_timeout=1, steps=2000, time=300)
    assert report.verdict == "passed"


@pytest.mark.parametrize(
    ("target", "skipped", "reason"),
    [
        (awkward.OneAtATime, "state-shared-between-instances", "one instance at a time"),
        (awkward.OneForEachProcess, "state-shared-between-instances", "SIGABRT"),
        (awkward.HoldsALock, "copy-changes-behaviour", "cannot be copied"),
        (
            "specimens.awkward:unpicklable_instance",
            "state-shared-between-instances",
            "one instance",
        ),
    ],
)
def test_a_limited_simulator_gets_every_rule_that_can_apply(target, skipped, reason):
    report = rlvet.check(target, **QUICK)
    result = next(result for result in report.rules if result.rule == skipped)
    assert (result.status, report.errors, report.warnings) == ("skipped", (), ())
    assert reason in result.reason
    assert statuses(report)["state-survives-reset"] == "passed"


def test_printing_is_captured(cli):
    result = cli(
        "check", "specimens.awkward:Chatty", "--only", "reward-type", "--steps", 2000, "--json", "-"
    )
    assert "ding" in json.loads(result.stdout)["output"]
    assert "dong" not in result.stderr


def test_the_users_text_stays_text(cli):
    result = cli("check", "specimens.awkward:Hostile", "--only", "exception", "--json", "out.json")
    assert r"[/red] \x1b]0;title\x07 \u202e 階 \udcff" in result.stdout
    assert "\x1b]0;title\x07" in rlvet.Report.load("out.json").errors[0].message


def test_the_same_seed_and_budget_give_the_same_report():
    from specimens.faulty import NoLampOnTopFloor

    first, second, other = (rlvet.check(NoLampOnTopFloor, seed=s, **QUICK) for s in (5, 5, 6))
    assert (first.findings, first.rules, first.steps) == (
        second.findings,
        second.rules,
        second.steps,
    )
    assert first.rules != other.rules


def test_the_budget_is_kept():
    assert 3000 < rlvet.check(Lift, only="contract,semantics", steps=6000, time=300).steps <= 6300


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_rlvet_and_partial_results_are_kept(stop):
    command = [
        "check",
        "specimens.awkward:StartsAServer",
        "--only",
        "info-type",
        "--json",
        "out.json",
        "--allow-write=pids",
    ]
    process = subprocess.Popen([sys.executable, "-m", "rlvet", *command], stdout=subprocess.DEVNULL)
    pids = Path("pids")
    wait_until(lambda: pids.exists() and len(pids.read_text().splitlines()) >= 3)
    time.sleep(3)
    family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    process.send_signal(stop)
    status = process.wait(30)
    wait_until(lambda: not any(map(is_running, [*family, *map(int, pids.read_text().split())])))
    if stop != signal.SIGKILL:
        report = rlvet.Report.load("out.json")
        assert (status, report.interrupted) == (128 + stop, True)
        assert [finding.rule for finding in report.errors] == ["info-type"]
