"""Each command leaves the project as it was, however the code under test writes."""

import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import gymnasium as gym
import pytest

import rlvet

pytestmark = pytest.mark.slow

QUICK = {"only": "exception,crash", "steps": 60, "time": 300}
FLAGS = ("--only", "exception,crash", "--steps", "60", "--time", "300")
SIMULATOR = """
import ctypes, os, shutil, socket, sqlite3, subprocess, sys, tempfile, threading
from pathlib import Path
import gymnasium as gym
import numpy as np

HERE = Path(__file__).resolve().parent

def act():
{}

class Env(gym.Wrapper):
    def __init__(self):
        super().__init__(gym.make("CartPole-v1"))
        if not hasattr(act, "done"):
            act.done = act()
"""
TOOLS = '''
from pathlib import Path
import sqlite3
OUTSIDE = Path({outside!r})
{setup}

class Desk:
    def reset(self, **columns) -> str:
        return "Keep a note."

    def note(self, text: str) -> str:
        """Keep a note.

        Args:
            text: The note.
        """
{body}
        return "Kept."

    def get_reward(self) -> float:
        return 0.0
'''
WRITES = {
    "through __file__": """
        (HERE / "data/labels.csv").write_text("new")
        assert Path("data/labels.csv").read_text() == "new"
    """,
    "from C": """
        assert ctypes.CDLL(None).truncate(b".state/notes", 2) == 0
        assert Path(".state/notes").read_text() == "a "
    """,
    "from a child": """
        subprocess.run("rm -r data .git; mkdir data; cd data; echo hi > x", shell=True, check=True)
        assert os.listdir("data") == ["x"]
    """,
    "to a child that was started earlier": """
        child = subprocess.Popen("read _; cat a.txt", shell=True, stdin=-1, stdout=-1)
        Path("a.txt").write_text("later")
        assert child.communicate(b"\\n")[0] == b"later"
    """,
    "to a thread that was started earlier": """
        go, seen = threading.Event(), []
        thread = threading.Thread(target=lambda: go.wait() and seen.append(os.listdir("data")))
        thread.start()
        Path("data/labels.csv").unlink()
        go.set()
        thread.join()
        assert seen == [["big.bin"]]
    """,
    "through a link to elsewhere": """
        Path("linked/model.pt").write_text("new")
        assert Path("linked/model.pt").resolve().read_text() == "new"
    """,
    "to where a link was found to lead": """
        (Path("linked").resolve() / "model.pt").write_text("new")
        assert Path("linked/model.pt").read_text() == "new"
    """,
    "to a file that is already being read": """
        log = open(".state/notes", "rb", buffering=0)
        assert log.read(2) == b"a "
        subprocess.run("printf ! >> .state/notes", shell=True)
        assert log.read() == b"week of notes!"
    """,
    "to a file that a child is already reading": """
        child = subprocess.Popen(
            "exec 3< data/labels.csv; echo; read _; cat <&3", shell=True, stdin=-1, stdout=-1
        )
        child.stdout.readline()
        Path("data/labels.csv").write_text("new")
        assert child.communicate(b"\\n")[0] == b"new"
    """,
    "to a file that is already mapped": """
        seen = np.memmap("data/labels.csv", np.uint8, "r")
        np.memmap("data/labels.csv", np.uint8, "r+")[1] = 7
        assert seen[1] == 7
    """,
    "into a huge array": """
        array = np.memmap("data/big.bin", np.uint8, "r+")
        array[-1] = 7
        array.flush()
        assert np.memmap("data/big.bin", np.uint8, "r")[-1] == 7
    """,
    "a program, which then runs": """
        (HERE / "run").mkdir()
        (HERE / "run/go").write_text("#!/bin/sh\\npwd -P")
        (HERE / "run/go").chmod(0o755)
        assert subprocess.check_output("./go", cwd=HERE / "run", text=True) == f"{HERE}/run\\n"
    """,
    "a database": """
        with sqlite3.connect(HERE / "shop.db") as shop:
            shop.execute("pragma journal_mode=wal")
            shop.execute("delete from orders")
        assert not sqlite3.connect("shop.db").execute("select * from orders").fetchall()
    """,
    "a file from elsewhere, moved in": """
        os.rename(HERE.parent / "elsewhere/model.pt", "moved.pt")
        assert Path("moved.pt").read_text() == "weights"
    """,
    "a temporary file, moved in": """
        with tempfile.NamedTemporaryFile("w", delete=False) as draft:
            draft.write("new")
        os.replace(draft.name, "data/labels.csv")
        assert Path("data/labels.csv").read_text() == "new"
    """,
}


@pytest.fixture
def project(tmp_path_factory, monkeypatch):
    top = tmp_path_factory.mktemp("p")
    for name in ("project/data", "project/.state", "project/.git", "elsewhere"):
        (top / name).mkdir(parents=True)
    monkeypatch.chdir(top / "project")
    Path("data/labels.csv").write_text("cat,dog")
    Path(".state/notes").write_text("a week of notes")
    Path("../elsewhere/model.pt").write_text("weights")
    Path("linked").symlink_to(top / "elsewhere")
    with Path("data/big.bin").open("wb") as sparse:
        sparse.truncate(50 * 10**9)
    with sqlite3.connect("shop.db") as shop:
        shop.executescript("create table orders(id); insert into orders values (1)")
    return top


def state(top):
    """Any change to a file's content, mode or name moves its ctime."""
    paths = (path for path in top.rglob("*") if not {".rlvet", "__pycache__"} & set(path.parts))
    return {path: None if path.is_dir() else path.lstat().st_ctime_ns for path in paths}


def write_simulator(body, path="sim.py"):
    Path(path).write_text(SIMULATOR.format(textwrap.indent(textwrap.dedent(body), "    ")))


def write_tools(top, body, setup=""):
    outside, body = str(top / "elsewhere"), textwrap.indent(body, " " * 8)
    Path("desk.py").write_text(TOOLS.format(outside=outside, setup=setup, body=body))


@pytest.mark.parametrize("name", WRITES)
def test_a_write_is_read_back_and_the_files_stay(project, name):
    write_simulator(WRITES[name])
    before = state(project)
    report = rlvet.check("sim.py:Env", **QUICK)
    assert (report.errors, report.cautions, state(project)) == ((), (), before)


def test_a_source_tree_away_from_the_working_directory_stays(project):
    for name in ("tree/src/sim", "tree/assets"):
        (project / name).mkdir(parents=True)
    for name in ("tree/pyproject.toml", "tree/src/sim/__init__.py"):
        (project / name).touch()
    write_simulator("(HERE / '../../assets/map').write_text('new')", "../tree/src/sim/env.py")
    before = state(project)
    assert not rlvet.check("../tree/src/sim/env.py:Env", **QUICK).errors
    assert state(project) == before


def test_an_object_with_a_path_of_its_own_changes_nothing(project):
    log = project / "project/data/labels.csv"
    before = state(project)
    rlvet.check(lambda: log.write_text("new") and gym.make("CartPole-v1"), **QUICK)
    assert state(project) == before


def test_bench_and_replay_change_nothing(project, cli):
    write_simulator("shutil.rmtree('data'); Env.step = lambda *_: 1 / 0")
    before = state(project)
    (error,) = rlvet.check("sim.py:Env", **QUICK).errors
    assert cli(*shlex.split(error.replay)[1:]).returncode == 1
    assert "ZeroDivisionError" in cli("bench", "sim.py:Env").stderr
    assert state(project) == before


def test_a_simulator_writes_outside_the_project_as_in_training(project):
    write_simulator("(HERE.parent / 'log.txt').write_text('real')")
    rlvet.check("sim.py:Env", **QUICK)
    assert (project / "log.txt").read_text() == "real"


def test_an_allowed_path_in_the_project_is_written(project):
    write_simulator("Path('data/labels.csv').write_text('new'); os.unlink('.state/notes')")
    rlvet.check("sim.py:Env", allow_write="data", **QUICK)
    assert (Path("data/labels.csv").read_text(), Path(".state/notes").exists()) == ("new", True)


def test_the_folders_above_an_allowed_path_are_made(project):
    write_simulator("os.makedirs('runs/a', exist_ok=True); Path('runs/a/request').touch()")
    rlvet.check("sim.py:Env", allow_write="runs/a/request", **QUICK)
    assert Path("runs/a/request").exists()


def test_a_repository_in_the_project_can_be_cloned(project):
    identity = "-c user.name=a -c user.email=a@example.invalid"
    commands = f"git init -q task && git -C task {identity} commit -q --allow-empty -m start"
    subprocess.run(commands, shell=True, check=True)
    write_simulator("subprocess.run('git clone task w && git -C w log', shell=True, check=True)")
    before = state(project)
    assert (rlvet.check("sim.py:Env", **QUICK).errors, state(project)) == ((), before)


def test_an_exception_after_a_mirrored_write_names_the_path(project):
    write_simulator("Path('request').touch(); Env.step = lambda *_: 1 / 0")
    (caution,) = rlvet.check("sim.py:Env", **QUICK).cautions
    assert f"{project}/project/request" in caution


@pytest.mark.parametrize(
    ("body", "setup"),
    [
        ("(OUTSIDE / 'model.pt').write_text(text + '!')", ""),
        ("FILE.write(text + '!'); FILE.flush()", "FILE = (OUTSIDE / 'model.pt').open('r+')"),
    ],
    ids=["opened by the tool", "opened on import"],
)
def test_tools_change_nothing_outside_until_that_is_allowed(project, body, setup):
    Path("linked").unlink()
    write_tools(project, body, setup)
    path, before = project / "elsewhere/model.pt", state(project)
    report = rlvet.check("desk.py:Desk", **QUICK | {"only": "tool-exception,exception"})
    assert (report.errors, report.warnings, state(project)) == ((), (), before)
    assert report.cautions[0].endswith(f"--allow-write {path}")
    assert not rlvet.check("desk.py:Desk", allow_write=[path], **QUICK).cautions
    assert "!" in path.read_text()


def test_a_play_in_a_second_process_is_no_write_of_the_tools(project):
    write_tools(project, "pass", "")
    report = rlvet.check("desk.py:Desk", **QUICK | {"only": "instances-differ", "steps": 1000})
    assert [result.status for result in report.rules] == ["passed"]
    assert not report.cautions


def test_a_write_that_is_refused_is_no_finding(project, cli):
    write_simulator("Env.step = lambda *_: os.fchmod(os.open('shop.db', os.O_RDONLY), 0o600)")
    before = state(project)
    result = cli("check", "sim.py:Env", *FLAGS)
    assert (result.returncode, state(project)) == (2, before)
    assert f"--allow-write {project}/project/shop.db" in result.stderr


def test_without_a_guard_it_says_so_and_works_in_a_copy(project, monkeypatch):
    monkeypatch.setenv("RLVET_NO_GUARD", "1")
    writes = "\n".join(textwrap.dedent(WRITES[name]) for name in ("through __file__", "from C"))
    write_simulator(
        f"{writes}\nPath('linked/model.pt').write_text('')\nEnv.step = lambda *_: 1 / 0"
    )
    before = state(project)
    report = rlvet.check("sim.py:Env", **QUICK)
    assert state(project) == before
    assert "could not guard" in report.cautions[0]
    assert report.errors[0].evidence.frames[-1].startswith(f"{project}/project/sim.py:")


def test_without_a_guard_tools_need_consent(project, cli, monkeypatch):
    monkeypatch.setenv("RLVET_NO_GUARD", "1")
    write_tools(project, "Path('data/labels.csv').write_text(text)")
    before = state(project)
    refused = cli("check", "desk.py:Desk", *FLAGS)
    assert (refused.returncode, "--unprotected" in refused.stderr) == (2, True)
    assert cli("check", "desk.py:Desk", *FLAGS, "--unprotected").returncode == 0
    assert state(project) == before


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_temporary_folder(project, number):
    (temporary := project / ("long" * 20)).mkdir()
    write_simulator("(HERE.parent / 'started').write_text(tempfile.gettempdir()); open('x', 'w')")
    command = [sys.executable, "-m", "rlvet", "check", "sim.py:Env", "--json", "../report.json"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        while process.poll() is None and not any(temporary.rglob("x")):
            time.sleep(0.05)
        process.send_signal(number)
    private = Path((project / "started").read_text())
    assert len(str(private)) < 40  # Sockets are made there.
    deadline = time.monotonic() + 60
    while os.path.lexists(private.parent) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (list(temporary.iterdir()), os.path.lexists(private.parent)) == ([], False)
    assert (project / "report.json").exists() == (number == signal.SIGHUP)
