"""`[tool.rlvet]`, read and turned into audits, with none of them run."""

from pathlib import Path

import pytest
from specimens.faulty import NoInfo

from rlvet import UsageError
from rlvet.commands.project.file import find_project
from rlvet.commands.project.planning import plan_audits

PROJECT = """
[tool.rlvet]
seed = 7
step_timeout = "30s"
kwargs = { size = 4, noise = 0.1 }
invariant = ["checks.py:balanced"]
skip-tools = ["delete", "send"]
strict = true

[tool.rlvet.ignore]
reused_info = "We copy it."

[tool.rlvet.targets."envs/maze.py:Maze"]
goal = "success/rate"
policy = "models/ppo.zip"
kwargs = { size = 8 }
ignore = { learning = "Trained elsewhere." }

[tool.rlvet.targets.small]
target = "FrozenLake-v1"
seed = 1

[tool.rlvet.targets.large]
target = "FrozenLake-v1"
kwarg = ["map_name=8x8", "shape=(1, None)"]
"""


def planned(text, *targets, here=".", **given):
    Path("pyproject.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    here = Path(here).resolve()
    here.mkdir(exist_ok=True)
    return plan_audits(targets, given, find_project(here), here)


def test_with_no_target_named_all_are_audited_each_with_its_own_options():
    maze, small, large = planned(PROJECT)
    assert (maze.name, small.name, small.target) == ("envs/maze.py:Maze", "small", "FrozenLake-v1")
    assert [one.options["seed"] for one in (maze, small, large)] == [7, 1, 7]
    assert maze.options["kwargs"] == {"size": 8, "noise": 0.1}
    assert large.options["kwargs"]["shape"] == (1, None)
    assert maze.options["step_timeout"] == "30s" and maze.strict


@pytest.mark.parametrize(
    "listed",
    [
        'targets = ["A-v0", { target = "B-v0", seed = 2 }]',
        "[[tool.rlvet.targets]]\ntarget = 'A-v0'\n"
        "[[tool.rlvet.targets]]\ntarget = 'B-v0'\nseed = 2",
    ],
)
def test_targets_may_be_a_list(listed):
    found = [(one.target, one.options.get("seed")) for one in planned(f"[tool.rlvet]\n{listed}")]
    assert found == [("A-v0", None), ("B-v0", 2)]


def test_what_is_given_wins_even_when_it_is_the_default():
    (small,) = planned(PROJECT, "small", seed=0, strict=False, kwargs={"noise": 0})
    assert (small.options["seed"], small.strict) == (0, False)
    assert small.options["kwargs"] == {"size": 4, "noise": 0}


def test_the_command_passes_the_files_arguments_when_none_are_typed(cli):
    Path("pyproject.toml").write_text('[tool.rlvet]\nkwargs = { map_name = "no such lake" }')
    assert "no such lake" in cli("check", "FrozenLake-v1").stderr


def test_skipping_another_tool_does_not_bring_the_first_ones_back():
    (small,) = planned(PROJECT, "small", skip_tools=["pay"], allow_tools=["send"])
    assert small.options["skip_tools"] == ("delete", "pay")


@pytest.mark.parametrize(
    ("typed", "here"),
    [("./envs/maze.py:Maze", "."), ("envs.maze:Maze", "."), ("maze.py:Maze", "envs")],
)
def test_a_target_is_known_however_its_path_is_written(typed, here, tmp_path):
    Path("envs").mkdir()
    Path("envs/maze.py").touch()
    (maze,) = planned(PROJECT, typed, here=here)
    assert (maze.options["goal"], maze.directory) == ("success/rate", tmp_path)


def test_a_class_and_a_shared_id_find_their_entries():
    text = '[tool.rlvet.targets.mine]\ntarget = "specimens.faulty:NoInfo"'
    assert [one.name for one in planned(text, NoInfo)] == ["mine"]
    assert [one.name for one in planned(PROJECT, "FrozenLake-v1", "small")] == ["small", "large"]


def test_paths_start_at_the_file_or_where_they_were_typed(tmp_path):
    given = {"goal": "mine.py:won", "policy": "best.zip", "evidence_dir": "out"}
    small, other = planned(PROJECT, "small", "CartPole-v1", here="deep", **given)
    assert (small.directory, other.directory) == (tmp_path, tmp_path / "deep")
    assert [small.options[key] for key in given] == [
        "deep/mine.py:won",
        "deep/best.zip",
        "deep/out",
    ]
    assert small.options["invariants"] == ["checks.py:balanced"]
    assert other.options["invariants"] == ["../checks.py:balanced"]
    assert [other.options[key] for key in given] == list(given.values())


@pytest.mark.parametrize(
    ("only", "still_ignored"),
    [
        ("contract", {"reused-info"}),
        ("reused-info,hang", set()),
        ("learning", set()),
        ("sparse-reward", set()),
    ],
)
def test_asking_for_an_ignored_rule_by_name_runs_it(only, still_ignored):
    (maze,) = planned(PROJECT, "envs/maze.py:Maze", only=[only])
    assert {result.rule for result in maze.ignored} == still_ignored
    assert not set(only.split(",")) & set(maze.options["ignore"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("step-timout = 3", "unknown key 'step-timout'. Did you mean step-timeout?"),
        ("target = 'A-v0'", "Did you mean targets?"),
        ("zzz = 1", "The keys are kwargs, "),
        ("seed = '3'", "tool.rlvet.seed takes a whole number, not '3'"),
        ("steps = true", "tool.rlvet.steps takes a number"),
        ("strict = 'yes'", "tool.rlvet.strict takes true or false"),
        ("gamma = 2", "tool.rlvet.gamma must be a number from 0 to 1"),
        ("time = 'soon'", "tool.rlvet.time takes a positive number"),
        ("only = [1]", "tool.rlvet.only takes a list"),
        ("step_timeout = 1\nstep-timeout = 2", "both 'step_timeout' and 'step-timeout'"),
        ("ignore = ['hang']", "tool.rlvet.ignore takes a reason for each rule"),
        ("ignore.hang = ' '", "tool.rlvet.ignore.hang needs a reason"),
        ("ignore.hnag = 'Slow.'", "Did you mean hang?"),
        (
            "targets.a.gole = 'x'",
            "tool.rlvet.targets.a has an unknown key 'gole'. Did you mean goal",
        ),
        ("targets.a.junit = 'x'", "put it in [tool.rlvet]"),
        ("targets.seed = 1", "tool.rlvet.targets.seed must be a table"),
        ("targets = [{ seed = 1 }]", "tool.rlvet.targets[1] needs a target"),
        ("targets = ['A-v0', 'A-v0']", "'A-v0' twice"),
        ("seed = = 1", "line 2"),
        pytest.param("only = " + "[" * 9000, "nested too deeply", id="deep"),
        pytest.param("#" * 2**20, "larger than 1 MiB", id="large"),
    ],
)
def test_a_mistake_is_named(line, message):
    with pytest.raises(UsageError, match=r"^pyproject\.toml: ") as refusal:
        planned(f"[tool.rlvet]\n{line}", "CartPole-v1")
    assert message in str(refusal.value)


def test_a_file_saved_on_windows_reads_the_same_or_is_refused():
    assert planned(PROJECT.replace("\n", "\r\n").encode("utf-8-sig")) == planned(PROJECT)
    with pytest.raises(UsageError, match="not UTF-8"):
        planned(PROJECT.encode("utf-16"))


@pytest.mark.parametrize("text", ["[tool.ruff]\nseed = 1", "tool = 3", "not [ toml", b"\xff"])
def test_a_file_without_the_table_changes_nothing(text):
    (only,) = planned(text, "CartPole-v1")
    assert only.options == {"ignore": ()}
    with pytest.raises(UsageError, match="Name a target"):
        planned(text)


def test_the_search_passes_other_files_and_stops_at_the_repository():
    Path("inner").mkdir()
    Path("inner/pyproject.toml").write_text("[project]\nname = 'inner'")
    assert planned(PROJECT, "CartPole-v1", here="inner")[0].options["seed"] == 7
    Path("inner/.git").mkdir()
    assert "seed" not in planned(PROJECT, "CartPole-v1", here="inner")[0].options
