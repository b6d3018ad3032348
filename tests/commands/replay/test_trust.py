"""An evidence file from elsewhere runs only registered ids and the current project's own code."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import rlvet
from rlvet.commands import literals
from rlvet.commands.replay import replay
from rlvet.commands.replay.request import Given

pytestmark = pytest.mark.slow

OWN = """
import os
from os import mkdir
import gymnasium as gym

class Env(gym.Wrapper):
    def __init__(self, **_):
        super().__init__(gym.make("CartPole-v1"))

    def step(self, action):
        raise ValueError("broken")
"""
EPISODE = [{"seed": 0, "actions": [0]}]


@pytest.fixture
def elsewhere(tmp_path_factory):
    """A folder whose code leaves a mark if it is so much as imported."""
    folder = tmp_path_factory.mktemp("elsewhere")
    for name in ("theirs.py", "pygame.py"):
        (folder / name).write_text(
            f"open({str(folder.parent / f'{folder.name}.ran')!r}, 'w')\n{OWN}"
        )
    Path("own.py").write_text(OWN)
    return folder


def save(**fields):
    saved = {"format": 1, "rule": "exception", "message": "", "episodes": EPISODE} | fields
    Path("e.json").write_text(json.dumps(saved))


@pytest.mark.parametrize(
    "fields",
    [
        {"target": "os:mkdir", "kwargs": {"path": "'THERE.ran'"}},
        {"target": "own.py:mkdir", "kwargs": {"path": "'THERE.ran'"}},
        {"target": "own:os.mkdir", "kwargs": {"path": "'THERE.ran'"}},
        {"target": "rlvet.core.files:write_atomically"},
        {"target": "this:Zen-v0"},
        {"target": "a\0b.py:Env"},
        {"target": "theirs.py:Env", "directory": "THERE"},
        {"target": "theirs:Env", "directory": "THERE"},
        {"target": "THERE/theirs.py:Env"},
        {"target": "http://127.0.0.1:1"},
        {"goal": "THERE/theirs.py:Env"},
        {"policy": "THERE/model.zip"},
        {"reward": "os:system"},
        {"reward": "own.py:mkdir "},
        {"target": "own.py:mkdir\n", "kwargs": {"path": "'THERE.ran'"}},
        {"action_class": "THERE/theirs.py:Env"},
        {"dataset": "THERE/theirs.py:Env"},
        {"rule": "invariant", "invariants": ["THERE/theirs.py:Env"]},
        {"allow_tools": ["bash"]},
        {"kwargs": {"config": "{'vehicle': 'subprocess.Popen'}"}},
        {"rule": "time-limit", "target": "THERE/theirs.py:Env"},
        {"target": "sb3:ReplayBuffer", "kwargs": {"buffer_class": "'THERE/theirs.py:Env'"}},
    ],
    ids=str,
)
def test_no_field_runs_other_code_unasked(elsewhere, fields):
    save(
        **{"target": "own.py:Env"} | json.loads(json.dumps(fields).replace("THERE", str(elsewhere)))
    )
    with pytest.raises(rlvet.UsageError, match=r"rlvet replay e\.json --trust$"):
        replay(Path("e.json"), Given(), print)
    assert not Path(f"{elsewhere}.ran").exists()


def test_with_trust_it_runs_and_says_what(cli, elsewhere):
    save(target="theirs.py:Env", directory=str(elsewhere), kwargs={"size": "3"})
    result = cli("replay", "e.json", "--trust")
    assert result.returncode == 1
    assert result.stdout.startswith(f"Running theirs.py:Env --kwarg size=3 in {elsewhere}")


@pytest.mark.parametrize(
    ("target", "status"),
    [("own.py:Env", 1), ("own:Env", 1), ("CartPole-v1", 0), ("gymnasium.envs:CartPole-v1", 0)],
)
def test_ids_and_the_projects_code_run_but_not_in_the_files_folder(cli, elsewhere, target, status):
    save(target=target, directory=str(elsewhere))
    result = cli("replay", "e.json", "--gif", "e.gif") if not status else cli("replay", "e.json")
    assert (result.returncode, Path(f"{elsewhere}.ran").exists()) == (status, False)


def test_what_was_audited_here_runs_until_the_file_is_edited(cli, elsewhere):
    (error,) = rlvet.check(f"{elsewhere}/theirs.py:Env", only="exception", steps=50).errors
    assert cli(*shlex.split(error.replay)[1:]).returncode == 1
    save(**json.loads(Path(error.evidence_file).read_text()) | {"kwargs": {"size": "3"}})
    assert cli("replay", "e.json").returncode == 2


def test_paths_and_arrays_come_back_and_an_object_is_asked_for(cli):
    Path("own.py").write_text(OWN)
    kwargs = {
        "map": Path("maps/a"),
        "goal": np.float32([1, np.inf]),
        "rng": np.random.default_rng(),
    }
    (error,) = rlvet.check("own.py:Env", kwargs=kwargs, only="exception", steps=50).errors
    assert error.replay.endswith("--kwarg rng=...")
    assert cli("replay", error.evidence_file, "--kwarg", "rng=None").returncode == 1


def test_a_claim_that_rests_on_a_policy_saves_it():
    Path("own.py").write_text("def policy(observation):\n    return 0\n")
    options = {"policy": "own.py:policy", "only": "constant-reward", "time": 300}
    (finding,) = rlvet.check("specimens.faulty:GoalBeyondTheRoof", **options).findings
    assert finding.evidence.policy == "own.py:policy"


leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
leaves |= st.builds(Path, st.text("ab/."))
leaves |= arrays.arrays(st.sampled_from([bool, np.int8, np.float32]), st.sampled_from([(), (2, 3)]))
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.tuples(inner)
        | st.dictionaries(st.text(), inner, max_size=2)
    ),
    max_leaves=5,
)


@given(values)
def test_an_argument_reads_back_as_written(value):
    assert repr(literals.from_text(literals.to_text(value))) == repr(value)


@pytest.mark.parametrize(
    "text", ["open('x')", "Path(open('x'))", "array([1], dtype=object)", "[...]"]
)
def test_reading_an_argument_calls_nothing(text):
    with pytest.raises(ValueError, match=r"."):
        literals.from_text(text)
