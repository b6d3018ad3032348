"""Under the guard, code sees what it would see without one, and the real files stay the same."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import file_operations

NAMES = ["a", "d", "d/b", "d/e", "d/e/c", "to_d", "to_d/b", "to_a", "new", "new/x", "d/new"]
paths = st.sampled_from([*NAMES, "d/e/../b", "new/../a", "empty"])
steps = st.tuples(st.sampled_from(sorted(file_operations.OPERATIONS)), paths, paths)


def make_project(folder):
    (folder / "d/e").mkdir(parents=True)
    (folder / "empty").mkdir()
    for name in ("a", "d/b", "d/e/c"):
        (folder / name).write_text(f"original {name}")
    (folder / "to_d").symlink_to("d")
    (folder / "to_a").symlink_to("a")
    return folder


def play(folder, plan, *scratch):
    command = [sys.executable, file_operations.__file__, json.dumps(plan), *scratch]
    return json.loads(subprocess.check_output(command, cwd=folder))


def times(folder):
    return {path: path.lstat().st_ctime_ns for path in (folder, *folder.rglob("*"))}


@settings(max_examples=int(os.environ.get("RLVET_EXAMPLES", 30)))
@given(st.lists(steps, min_size=8, max_size=25))
@example([("rename", "d", "new"), ("append", "new/b", ""), ("mkdir", "d", ""), ("list", "d", "")])
@example([("write", "d/b", "x"), ("rmtree", "d", ""), ("read", "to_d/b", "")])
@example([("mkdir", "new", ""), ("within", "new", "x"), ("rename", "new", "empty")])
def test_any_operations_go_as_they_would_and_change_nothing(plan):
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as scratch:
        bare, guarded = (make_project(Path(one, name)) for name in ("bare", "guarded"))
        before = file_operations.contents(guarded), times(guarded)
        assert play(guarded, plan, scratch) == play(bare, plan)
        assert (file_operations.contents(guarded), times(guarded)) == before
