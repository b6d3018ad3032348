"""Finds and reads `[tool.rlvet]` in pyproject.toml."""

import os
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlvet.commands.option_table import GivenOptions, Option, as_given
from rlvet.commands.project.keys import PER_TARGET, WHOLE_RUN, read_table
from rlvet.core.errors import UsageError
from rlvet.core.wording import show

LARGEST_FILE = 2**20
_TARGETS = "a list of targets, or a [tool.rlvet.targets.NAME] table for each"
_SHARED_KEYS = {
    **PER_TARGET,
    **WHOLE_RUN,
    "targets": Option(as_given, (dict, list), _TARGETS, items=(str, dict)),
}
_TARGET_KEYS = {
    **PER_TARGET,
    "target": Option(as_given, (str,), 'text, such as "file.py:Env"'),
    "name": Option(as_given, (str,), "text"),
}


@dataclass(frozen=True)
class TargetEntry:
    name: str
    target: str
    options: GivenOptions


@dataclass(frozen=True)
class Project:
    root: Path  # Where its relative paths start.
    shared: GivenOptions
    entries: tuple[TargetEntry, ...] = ()


def find_project(start: Path) -> Project | None:
    """Return the nearest table in `start` or above it, within its Git repository if it has one."""
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        try:
            if os.path.isfile(path) and (table := _table_in(path)) is not None:  # noqa: PTH113
                return _project(folder, table)
        except UsageError as error:
            raise UsageError(f"{os.path.relpath(path)}: {error}") from None
        if os.path.exists(folder / ".git"):  # noqa: PTH110 (Path's raises without permission)
            break
    return None


def _table_in(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError:
        return None
    try:
        if len(content) > LARGEST_FILE:
            raise ValueError(f"it is larger than {LARGEST_FILE // 2**20} MiB, the limit")
        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool")
    except (ValueError, RecursionError) as error:
        if not re.search(rb"tool\W+rlvet", content.replace(b"\0", b"")):
            return None  # Its faults are no business of ours.
        causes = {UnicodeDecodeError: "it is not UTF-8", RecursionError: "it is nested too deeply"}
        raise UsageError(f"Cannot read it as TOML: {causes.get(type(error), error)}.") from None
    return tools.get("rlvet") if isinstance(tools, dict) else None


def _project(root: Path, table: Any) -> Project:
    if not isinstance(table, dict):
        raise UsageError(f"tool.rlvet must be a table, not {show(table)}.")
    shared = read_table(table, "tool.rlvet", _SHARED_KEYS)
    listed = shared.pop("targets", [])
    if isinstance(listed, dict):
        entries = [_named_entry(name, value) for name, value in listed.items()]
    else:
        entries = [_listed_entry(place, value) for place, value in enumerate(listed, 1)]
    for name, uses in Counter(entry.name for entry in entries).items():
        if uses > 1:
            raise UsageError(f"tool.rlvet.targets has {name!r} twice. Give each its own name.")
    return Project(root, shared, tuple(entries))


def _named_entry(name: str, table: Any) -> TargetEntry:
    where = "tool.rlvet.targets." + (name if re.fullmatch(r"[\w-]+", name) else f'"{name}"')
    if not isinstance(table, dict):
        raise UsageError(
            f"{where} must be a table of a target's options, not {show(table)}. "
            "Options for every target go in [tool.rlvet]."
        )
    options = read_table(table, where, _TARGET_KEYS)
    return TargetEntry(options.pop("name", name), options.pop("target", name), options)


def _listed_entry(place: int, value: str | dict[str, Any]) -> TargetEntry:
    where = f"tool.rlvet.targets[{place}]"
    options = read_table(
        {"target": value} if isinstance(value, str) else value, where, _TARGET_KEYS
    )
    if (target := options.pop("target", None)) is None:
        raise UsageError(f'{where} needs a target, such as target = "file.py:Env".')
    return TargetEntry(options.pop("name", target), target, options)
