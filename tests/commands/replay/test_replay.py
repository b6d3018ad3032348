import json
import shlex
from pathlib import Path

import pytest
from PIL import Image
from support.paths import SAMPLES

import rlvet

pytestmark = pytest.mark.slow

SOURCE = """
import os
import numpy as np
from specimens.faulty import DrawnRaft

class Pond(DrawnRaft):
    def __init__(self, edge=(2, 2), render_mode=None):
        super().__init__(render_mode)
        self.edge = edge[0]

    def reward(self):
        assert self.time > 0
        if self.place[0] > self.edge:
            FAULT
        return super().reward()

    def observe(self):
        return super().observe()  # OBSERVE
"""
FAULTS = {"non-finite-reward": "return np.nan", "crash": "os.abort()", "exception": "1 / 0"}


def write(fault):
    Path("it's a pond.py").write_text(SOURCE.replace("FAULT", fault))


def audit(rule):
    write(FAULTS[rule])
    report = rlvet.check("it's a pond.py:Pond", kwargs={"edge": (0.9, 1)}, only=rule, time=300)
    return report.errors[0]


@pytest.mark.parametrize("rule", FAULTS)
def test_the_printed_command_exits_1_until_the_fault_is_fixed(cli, rule):
    finding = audit(rule)
    arguments = shlex.split(finding.replay)[1:]
    before = cli(*arguments)
    assert before.returncode == 1
    assert f"step {finding.evidence.step - 1}: action" in before.stdout
    write("pass  # Mended.")
    assert cli(*arguments).returncode == 0


def test_a_new_failure_on_the_way_is_not_called_a_fix(cli):
    finding = audit("non-finite-reward")
    write("raise OSError('cable')")
    result = cli("replay", finding.evidence_file)
    assert (result.returncode, "cable" in result.stderr) == (2, True)


def test_a_claim_about_many_episodes_is_measured_again(cli):
    (finding,) = rlvet.check("specimens.faulty:GoalBeyondTheRoof", only="constant-reward").warnings
    assert cli("replay", finding.evidence_file).returncode == 1
    assert cli("replay", finding.evidence_file, "--target", "specimens.bases:Lift").returncode == 0


def test_it_runs_from_another_folder_and_draws_a_gif(cli, monkeypatch):
    finding = audit("non-finite-reward")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("replay", f"../{finding.evidence_file}", "--gif", "pond.gif").returncode == 1
    with Image.open("pond.gif") as gif:
        assert (gif.size, gif.n_frames > 1) == ((21, 21), True)


def test_render_prints_text_frames(cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    saved = {"format": 1, "rule": "exception", "target": "FrozenLake-v1", "message": ""}
    Path("e.json").write_text(json.dumps(saved | {"episodes": [{"seed": 0, "actions": [1]}]}))
    result = cli("replay", "e.json", "--render")
    assert (result.returncode, "HFFG" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda saved: json.dumps(saved)[:-9], "not valid JSON"),
        (lambda saved: "[" * 100_000, "nested too deeply"),
        (lambda saved: json.dumps(saved | {"format": 99}), "Upgrade rlvet"),
        (
            lambda saved: json.dumps(saved | {"episodes": [{"seed": "x"}]}),
            "got `str` - at `$.episodes[0].seed`",
        ),
        (lambda saved: json.dumps(saved | {"rule": "exceptoin"}), "Did you mean exception?"),
        (lambda saved: json.dumps(saved | {"importable": False}), "--target"),
        (lambda saved: json.dumps(saved | {"kwargs": {"a": "object()"}}), "no Python literal"),
        (lambda saved: json.dumps(saved | {"findings": []}), "is a whole report"),
    ],
)
def test_a_broken_file_exits_2_and_names_the_cause(cli, change, words):
    saved = json.loads((SAMPLES / "evidence-format-1.json").read_text())
    Path("e.json").write_text(change(saved))
    result = cli("replay", "e.json")
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
