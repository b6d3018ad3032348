"""Gives a regression test for each saved piece of evidence."""

import glob
import os
import shlex
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from rlvet.commands.replay import Replayed, replay
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.pytest_plugin.collection import fail, surroundings, warn


def collect_evidence(metafunc: pytest.Metafunc, pattern: str, target: str | None) -> list[Any]:
    _, here = surroundings(metafunc)
    if not (files := _files(pattern, here)):
        raise UsageError(f"There is no evidence at {pattern}, starting from {here}.")
    return [pytest.param(partial(_test, file, target, here), id=file.stem) for file in files]


def _files(pattern: str, here: Path) -> list[Path]:
    path = here / pattern
    if path.is_dir():
        return sorted(path.rglob("*.json"))
    if path.is_file():
        return [path]
    # Path.glob refuses an absolute pattern.
    names = glob.glob(pattern, root_dir=here, recursive=True)  # noqa: PTH207
    return sorted(here / name for name in names if name.endswith(".json"))


def _test(file: Path, target: str | None, here: Path, request: pytest.FixtureRequest) -> None:
    result: Replayed | str
    try:
        evidence = Evidence.load(file)
        with chdir(here):
            result = replay(file, evidence, lambda _: None, target=target)
    except UsageError as error:
        result = f"rlvet could not replay it: {error}"
    if isinstance(result, str):  # Outside the handler, or pytest would print the error twice.
        fail(result)
    if result.sighting:
        words = ["rlvet", "replay", os.path.relpath(file, request.config.invocation_params.dir)]
        lines = [f"still there [{evidence.rule}]: {result.sighting.message}"]
        lines += [f"      at: {frame}" for frame in result.sighting.frames]
        lines += [f"  replay: {shlex.join([*words, '--target', target] if target else words)}"]
        fail("\n".join(lines))
    if result.remark:
        warn(f"gone [{evidence.rule}]: {result.remark}", request)
