"""A report goes only where no other file is lost, and a failed run leaves no old report."""

import json
from pathlib import Path

import pytest
from support.paths import SAMPLES

pytestmark = pytest.mark.slow

SAMPLE = SAMPLES / "report-format-1.json"
FILES = {"--json": "r.json", "--html": "r.html", "--junit": "r.xml"}
OUTPUTS = [word for pair in FILES.items() for word in pair]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("check CartPole-v1 --json notes.json", "no report"),
        ("check CartPole-v1 --junit link", "no report"),
        ("check CartPole-v1 --json empty.py", "no report"),
        ("probe sb3:PPO --html notes.json", "no report"),
        ("bench --json notes.json", "no report"),
        ("grpo empty.py:Env --model m --json notes.json", "no report"),
        ("replay e.json --gif notes.json", "no GIF"),
        ("check empty.py:Env --html ./empty.py", "this command reads"),
        ("check CartPole-v1 --kwarg map=empty.py --html empty.py", "this command reads"),
        ("check --json b.py:Env a.py:Env", "looks like a target"),
        ("check --html Acrobot-v1 CartPole-v1", "looks like a target"),
    ],
)
def test_a_path_that_would_lose_a_file_is_refused(cli, command, complaint):
    Path("notes.json").write_text('{"format": 1, "mine": true}')
    Path("empty.py").touch()
    Path("link").symlink_to("notes.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(*command.split())
    assert (result.returncode, complaint in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("mistake", ["Nothing-v0", "--no-such-option", "--kwarg=a", "--jobs=0"])
def test_a_run_that_cannot_start_replaces_the_last_reports(cli, mistake):
    Path("r.json").touch()  # As mktemp leaves it.
    for _ in range(2):
        assert cli("report", SAMPLE, *OUTPUTS).returncode == 1
    assert cli("check", mistake, *OUTPUTS).returncode == 2
    assert json.loads(Path("r.json").read_text())["targets"][0]["report"] is None
    assert 'errors="1"' in Path("r.xml").read_text()
    assert "not run" in Path("r.html").read_text()
