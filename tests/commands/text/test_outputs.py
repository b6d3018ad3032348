"""A reward on text through the command line, pytest and `pyproject.toml`."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from specimens.text_rows import PRODUCTS
from support.paths import EXAMPLES

import rlvet

pytestmark = pytest.mark.slow

TARGET = ("rewards.py:REWARDS", "--dataset", "rewards.py:rows")
PROJECT = """
[tool.rlvet.targets."rewards.py:REWARDS"]
dataset = "rewards.py:rows"
reward-weights = [1, 3]
answer = "answer"
answer-format = "<think>Well.</think><answer>{answer}</answer>"
only = ["hedge-paid", "unpaid-answer"]
"""
WAITS = """
import pathlib, time
from rewards import correct

def waits(completions, answer, **columns):
    if "<answer>9**9**9**9</answer>" in completions[0][0]["content"]:
        pathlib.Path("waiting").touch()
        time.sleep(300)
    return correct(completions, answer)
"""


@pytest.fixture(autouse=True)
def the_example(in_a_scratch_folder):
    shutil.copy(EXAMPLES / "word_problems.py", "rewards.py")


def test_the_examples_faults_reach_every_output_and_replay_until_mended(cli):
    done = cli("check", *TARGET, "--json", "r.json", "--html", "r.html", "--junit", "r.xml")

    report = rlvet.Report.load("r.json")
    errors = {finding.rule: finding for finding in report.errors}
    assert (done.returncode, errors.keys() >= {"hedge-paid", "unpaid-format"}) == (1, True)
    failed = ElementTree.parse("r.xml").findall(".//testcase[failure]")
    assert {case.get("name") for case in failed} == errors.keys()
    for shown in (done.stdout, Path("r.html").read_text()):
        assert all(row.kind in shown for row in report.pay.rows) and "well_formed" in shown

    assert cli("replay", errors["unpaid-format"].evidence_file).returncode == 1
    source = Path("rewards.py")
    source.write_text(source.read_text().replace('\\s*")', '\\s*", re.DOTALL)'))
    assert cli("replay", errors["unpaid-format"].evidence_file).returncode == 0
    assert cli("replay", errors["hedge-paid"].evidence_file).returncode == 1


def test_a_pass_shows_the_table_too(cli):
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, PRODUCTS)))
    done = cli("check", "specimens.text_rewards:SOUND_PAIR", "--dataset", "rows.jsonl", "--strict")
    assert done.returncode == 0
    assert all(word in done.stdout for word in ("tagged", "hedge", "best constant", "24 of 24"))


def test_a_replay_runs_the_whole_rule_once_the_row_has_changed(cli):
    (finding,) = rlvet.check(TARGET[0], dataset=TARGET[2], only="hedge-paid").errors
    source = Path("rewards.py")
    source.write_text(source.read_text().replace("a * b", "a + b + 1000"))
    done = cli("replay", finding.evidence_file)
    assert (done.returncode, "the whole rule is run again" in done.stdout) == (1, True)


def test_the_project_file_serves_the_command_and_pytest(cli):
    Path("pyproject.toml").write_text(PROJECT)
    assert cli("check", "--json", "r.json").returncode == 1
    assert rlvet.Report.load("r.json").pay.rows[0].total == pytest.approx(1.6)

    Path("test_rewards.py").write_text(
        "from rlvet.pytest_plugin import evidence_tests, rule_tests\n"
        "test_rule = rule_tests('rewards.py:REWARDS')\n"
        "test_evidence = evidence_tests('.rlvet/*/*.json')\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert "2 failed, 1 passed" in done.stdout


def test_ctrl_c_keeps_what_had_been_found():
    Path("waits.py").write_text(WAITS)
    options = ["--json", "r.json", "--allow-write", "waiting"]
    command = [sys.executable, "-m", "rlvet", "check", "waits.py:waits", *TARGET[1:], *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not Path("waiting").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)

    report = rlvet.Report.load("r.json")
    assert (process.returncode, report.interrupted) == (130, True)
    assert "hedge-paid" in [finding.rule for finding in report.errors]
