"""What a worker does to protect the user's files."""

import os
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from rlvet.core.errors import UsageError
from rlvet.core.target import Target
from rlvet.protection import ptrace
from rlvet.protection.guarding import GUARDED, stop_at_writes
from rlvet.protection.notices import HoldsFiles
from rlvet.protection.places import Place, Places, place_of
from rlvet.protection.scratch import Scratch
from rlvet.protection.unguarded import copy_project, in_copy


@dataclass
class _State:
    places: Places | None = None  # None outside a worker, and in one under another's guard.
    obstacle: str | None = None  # Why there is no guard.
    directory: Path = Path()


_state = _State()


def protect(target: str, places: Places, guard: int, to_guard: Connection) -> str | None:
    """Call this before any of the user's code runs. Return why there is no guard, if so."""
    ptrace.let_trace(guard)
    to_guard.send(places)
    _state.places, _state.obstacle = places, to_guard.recv()
    _state.directory = Path.cwd()
    to_guard.close()
    if _state.obstacle:
        copy_project(target, places, str(Scratch.of_this_worker().mirror))
    else:
        stop_at_writes()
        os.environ[GUARDED] = "1"
        os.environ.setdefault("LSAN_OPTIONS", "detect_leaks=0")  # It fails in a traced program.
    return _state.obstacle


def safe_path(path: Path) -> Path:
    """Return where to import one of the user's files from."""
    path = _state.directory / path  # The code under test may have moved elsewhere.
    if _state.places is None or _state.obstacle is None:
        return path
    return in_copy(path, _state.places, str(Scratch.of_this_worker().mirror))


def expect_tools(target: Target) -> None:
    """Call this before any tool is called. From then on, nothing outside the project changes."""
    if _state.places is None:
        return
    if _state.obstacle and not target.permissions.unprotected:
        raise UsageError(
            f"rlvet calls tools with arguments that it makes up, and cannot guard your files from "
            f"them here, as {_state.obstacle}.\nThey would run in a copy of the project, but could "
            "change files through an absolute path, and those too large to copy. To accept that, "
            "add --unprotected."
        )
    mirror_every_write()


def mirror_every_write() -> None:
    """From now on, and where there is a guard, nothing outside the project changes either."""
    if _state.places is None or _state.obstacle:
        return
    flag = Scratch.of_this_worker().tools_flag
    if not flag.exists():
        flag.touch()
        if any(place_of(path, _state.places) is Place.OUTSIDE for path in _open_for_writing()):
            raise HoldsFiles


def _open_for_writing() -> set[str]:
    worker, paths = psutil.Process(), set[str]()
    for process in (worker, *worker.children(recursive=True)):
        with suppress(psutil.Error):
            paths.update(file.path for file in process.open_files() if file.mode != "r")
    return paths
