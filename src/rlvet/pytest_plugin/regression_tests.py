"""Gives a regression test for each saved piece of evidence."""

import glob
import os
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from rlvet.commands.replay import replay
from rlvet.commands.replay.request import Given, Replayed
from rlvet.core.errors import UsageError
from rlvet.pytest_plugin.collection import fail, surroundings, warn


def collect_evidence(metafunc: pytest.Metafunc, pattern: str, given: Given) -> list[Any]:
    project, here = surroundings(metafunc)
    shared = project.shared if project else {}
    permissions = {key: shared[key] for key in ("allow_write", "unprotected") if key in shared}
    given = replace(given, options=given.options | permissions)
    if not (files := _files(pattern, here)):
        raise UsageError(f"There is no evidence at {pattern}, starting from {here}.")
    return [pytest.param(partial(_test, file, given, here), id=file.stem) for file in files]


def _files(pattern: str, here: Path) -> list[Path]:
    path = here / pattern
    if path.is_dir():
        return sorted(path.rglob("*.json"))
    if path.is_file():
        return [path]
    # Path.glob refuses an absolute pattern.
    names = glob.glob(pattern, root_dir=here, recursive=True)  # noqa: PTH207
    return sorted(here / name for name in names if name.endswith(".json"))


def _test(file: Path, given: Given, here: Path, request: pytest.FixtureRequest) -> None:
    result: Replayed | str
    try:
        with chdir(here):
            evidence, result = replay(file, given, lambda _: None)
    except UsageError as error:
        result = f"rlvet could not replay it: {error}"
    if isinstance(result, str):  # Outside the handler, or pytest would print the error twice.
        fail(result)
    if result.violation:
        command = given.command(os.path.relpath(file, request.config.invocation_params.dir))
        lines = [f"still there [{evidence.rule}]: {result.violation.message}"]
        lines += [f"      at: {frame}" for frame in result.violation.frames]
        lines += [f"  replay: {command}"]
        fail("\n".join(lines))
    if result.remark:
        warn(f"gone [{evidence.rule}]: {result.remark}", request)
