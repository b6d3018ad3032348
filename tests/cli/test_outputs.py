"""Several targets in one command, the files that it writes, and reading them again."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.paths import TESTS

from rlvet import Report, UsageError
from rlvet.cli import signals
from rlvet.cli.outputs import Outputs
from rlvet.core.outcome import Outcome, load_outcomes, to_document, verdict_of

pytestmark = pytest.mark.slow

SAMPLE = TESTS / "samples/report-format-1.json"
PROJECT = """
[tool.rlvet]
only = ["observation-out-of-bounds", "hang"]
steps = "8k"
seed = 5
jobs = 1
time = "5m"
junit = "out/junit.xml"
ignore.hang = "It waits on a <socket>."

[tool.rlvet.targets."absent.py:Env"]

[tool.rlvet.targets.room]
target = "envs/thermostat.py:Thermostat"
"""


def test_a_project_is_audited_from_a_folder_inside_it(cli, monkeypatch):
    Path("pyproject.toml").write_text(PROJECT)
    Path("envs").mkdir()
    shutil.copy(TESTS.parent / "examples/thermostat.py", "envs")
    monkeypatch.chdir("envs")
    result = cli("check", "--seed", "0", "--json", "-", "--html", "page.html")
    assert result.returncode == 2
    assert "2 targets: 1 not run, 1 failed" in result.stderr
    assert "hang. Ignored in pyproject.toml: It waits on a <socket>." in result.stderr
    assert all(text in Path("page.html").read_text() for text in ("room", "no file absent.py"))

    absent, room = json.loads(result.stdout)["targets"]
    assert "no file absent.py" in absent["problem"] and absent["report"] is None
    assert room["report"]["seed"] == 0
    assert {one["rule"]: one["status"] for one in room["report"]["rules"]} == {
        "hang": "skipped",
        "observation-out-of-bounds": "failed",
    }
    assert cli(*shlex.split(room["report"]["findings"][0]["replay"])[1:]).returncode == 1

    Path("saved.json").write_text(result.stdout)
    again = cli("report", "saved.json", "--junit", "-")
    assert (again.returncode, again.stdout) == (2, Path("../out/junit.xml").read_text())
    assert again.stderr in result.stderr


def test_ctrl_c_keeps_the_earlier_targets_and_starts_no_more():
    Path("slow.py").write_text("import time\nopen('started', 'w').close()\ntime.sleep(300)\n")
    targets = ["specimens.faulty:NoInfo", "slow.py:Env", "CartPole-v1"]
    options = ["--only", "info-type", "--steps", "500", "--jobs", "1", "--time", "5m"]
    command = [sys.executable, "-m", "rlvet", "check", *targets, *options, "--allow-write=started"]
    with subprocess.Popen([*command, "--json", "r.json", "--junit", "r.xml"]) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    first, second, third = load_outcomes(Path("r.json"))
    assert process.returncode == 130
    assert first.report.errors and second.report.interrupted and third.report is None
    assert ElementTree.parse("r.xml").getroot().get("errors") == "2"


def test_writing_survives_one_signal_but_not_two(monkeypatch):
    monkeypatch.setattr(signals, "_stopped_by", None)
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        signals.install()
        with signals.held():
            os.kill(os.getpid(), signal.SIGTERM)
            assert signals.exit_status() == 143
            with pytest.raises(KeyboardInterrupt):
                os.kill(os.getpid(), signal.SIGTERM)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ({"json": "-", "junit": "-"}, "--json and --junit would both write to standard output"),
        ({"json": "/dev/stdout", "html": "-"}, "both write to standard output"),
        ({"json": "a/../r", "html": "r"}, "--json and --html would both write to r"),
        ({"junit": "."}, "it is a directory"),
        ({"html": ""}, "--html needs a path"),
    ],
)
def test_an_unusable_path_is_refused_before_the_work(paths, message):
    with pytest.raises(UsageError, match=message):
        Outputs(**paths)


def test_report_shows_and_converts_a_saved_report(cli):
    shutil.copy(SAMPLE, "saved.json")
    shown = cli("report", "saved.json", "--json", "copy.json")
    assert shown.returncode == 1 and "error[exception]: step() raised IndexError" in shown.stdout
    assert Report.load("copy.json") == Report.load(SAMPLE)
    assert "would overwrite" in cli("report", "saved.json", "--junit", "./saved.json").stderr
    assert Path("saved.json").read_bytes() == SAMPLE.read_bytes()


def test_strict_judges_a_saved_report_again(cli):
    Path("warned.json").write_text(SAMPLE.read_text().replace('"error"', '"warning"'))
    assert [cli("report", "warned.json", *flag).returncode for flag in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize("version", [1, 2])
def test_the_saved_sample_of_several_targets_still_loads(version):
    outcomes = load_outcomes(TESTS / f"samples/reports-format-{version}.json")
    assert [one.report is None for one in outcomes] == [False, True]
    assert (verdict_of(outcomes), verdict_of(outcomes[1:])) == ("failed", "inconclusive")


def test_one_target_is_saved_as_a_plain_report():
    report = Report.load(SAMPLE)
    assert to_document([Outcome("nickname", report)]) == report.to_dict()


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"targets": []}, "length >= 1.*targets"),
        ({"targets": [3]}, "Expected `object`"),
        ({"targets": [{"name": "a", "report": None, "problem": None}]}, "has neither"),
        ({"targets": [{"name": "a", "report": {"format": 1}}]}, "missing required field `target`"),
        ({"rule": "hang"}, "evidence, not a report"),
    ],
)
def test_a_damaged_file_is_refused(document, message):
    Path("bad.json").write_text(json.dumps({"format": 1, **document}))
    with pytest.raises(UsageError, match=message):
        load_outcomes(Path("bad.json"))
