"""The plugin, in real pytest processes."""

import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.paths import EXAMPLES

pytestmark = pytest.mark.slow

THERMOSTAT = EXAMPLES / "thermostat.py"
PROJECT = """
[tool.rlvet]
jobs = 1
time = "5m"

[tool.rlvet.targets."room.py:Room"]
only = ["observation-out-of-bounds", "reused-info", "hang", "flag-type"]
steps = 8000
ignore.hang = "It waits for a server."
"""
ROOM = """
from thermostat import Thermostat

class Room(Thermostat):
    info = {}

    def step(self, action):
        self.info["minutes"] = self.minutes
        return *super().step(action)[:4], self.info

class Mended(Room):
    def __init__(self):
        super().__init__()
        self.observation_space.high[:] = 100
"""
BROKEN = "with open('imports', 'a') as file: file.write('x')\nraise RuntimeError('no licence')"
AUDITS = """
from rlvet.pytest_plugin import evidence_tests, rule_tests

test_room = rule_tests("room.py:Room")
test_starved = rule_tests("room.py:Room", only="flag-type", steps=5)
test_broken = rule_tests("broken.py:Env", only="hang,crash,flag-type", allow_write="imports")
test_typo = rule_tests("room.py:Room", stpes=5)
test_nothing = evidence_tests("absent/*.json")

class TestStrictly:
    test_strict = rule_tests("room.py:Room", only="reused-info", steps=500, strict=True)
"""


def run_pytest(folder, *arguments):
    """Return each test's outcome and text, and what pytest printed."""
    command = [sys.executable, "-m", "pytest", "--junitxml=result.xml", "-p", "rlvet.pytest_plugin"]
    # The other plugins that happen to be installed take seconds to import.
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [*command, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    cases = ElementTree.parse(folder / "result.xml").iter("testcase")
    found = {
        case.get("name"): (case[0].tag, case[0].text) if len(case) else ("passed", "")
        for case in cases
    }
    return found, done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "tests").mkdir()
    shutil.copy(THERMOSTAT, root)
    files = {"pyproject.toml": PROJECT, "room.py": ROOM, "broken.py": BROKEN}
    for name, text in {**files, "tests/test_audits.py": AUDITS}.items():
        (root / name).write_text(text)
    return root


@pytest.fixture(scope="module")
def first_run(project):
    return run_pytest(project / "tests", "test_audits.py")


def test_each_rule_is_a_test(first_run):
    found, printed = first_run
    outcome, text = found["test_room[observation-out-of-bounds]"]
    assert outcome == "failure" and text.startswith("error[observation-out-of-bounds]: At step")
    assert "replay: rlvet replay ../.rlvet/room.py-Room/" in text
    assert found["test_room[flag-type]"][0] == found["test_room[reused-info]"][0] == "passed"
    assert "AuditWarning: warning[reused-info]" in printed
    assert found["test_strict[reused-info]"][0] == "failure"


def test_ignored_and_inconclusive_rules_are_skipped_with_their_reasons(first_run):
    ignored, starved = first_run[0]["test_room[hang]"], first_run[0]["test_starved[flag-type]"]
    assert ignored[0] == starved[0] == "skipped"
    assert "It waits for a server." in ignored[1] and "Inconclusive: " in starved[1]


def test_what_cannot_run_fails_once_and_stops_nothing_else(first_run):
    found, _ = first_run
    broken = [result for name, result in found.items() if name.startswith("test_broken")]
    assert [outcome for outcome, _ in broken] == ["failure", "skipped", "skipped"]
    assert "RuntimeError: no licence" in broken[0][1]
    assert found["test_typo[setup]"][0] == found["test_nothing[setup]"][0] == "failure"
    assert "Did you mean steps?" in found["test_typo[setup]"][1]


def test_workers_share_one_audit_and_a_selected_test_reports_its_failure(project):
    (project / "imports").write_text("")
    found, _ = run_pytest(project, "-p", "xdist", "-n2", "-k", "broken and not crash")
    assert sorted(outcome for outcome, _ in found.values()) == ["failure", "skipped"]
    assert (project / "imports").read_text() == "x"


@pytest.mark.usefixtures("first_run")
def test_saved_evidence_fails_until_the_fault_is_mended(project):
    (project / "tests/test_saved.py").write_text(
        "from rlvet.pytest_plugin import evidence_tests\n"
        "test_before = evidence_tests('.rlvet/**/observation-*.json')\n"
        "test_after = evidence_tests('.rlvet/**/observation-*.json', target='room.py:Mended')\n"
    )
    before, after = run_pytest(project, "tests/test_saved.py")[0].values()
    assert (before[0], after[0]) == ("failure", "passed")
    assert "still there [observation-out-of-bounds]" in before[1]


def test_unused_it_imports_nothing_heavy(tmp_path):
    (tmp_path / "test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert 'rlvet.pytest_plugin' in sys.modules\n"
        "    assert not {'numpy', 'gymnasium', 'rich', 'rlvet.commands'} & sys.modules.keys()\n"
    )
    assert run_pytest(tmp_path)[0] == {"test_light": ("passed", "")}
