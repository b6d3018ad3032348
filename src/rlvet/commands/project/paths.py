"""Rewrites paths that start in one folder so that they mean the same from another."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlvet.commands.dataset.objects import names_an_object
from rlvet.commands.option_table import GivenOptions, Refers
from rlvet.commands.project.keys import PER_TARGET, WHOLE_RUN
from rlvet.core.report import Finding
from rlvet.protection.places import is_file


def moved_options(options: GivenOptions, origin: Path, destination: Path) -> GivenOptions:
    if origin == destination:
        return dict(options)

    def moved(refers_to: Refers, value: Any) -> Any:
        if refers_to is Refers.NOTHING:
            return value
        if isinstance(value, list | tuple):
            return [moved(refers_to, item) for item in value]
        if not isinstance(value, str | os.PathLike) or value == "-":
            return value
        text = str(value)
        if refers_to is Refers.PATH or (
            refers_to is Refers.CODE_OR_PATH and not names_an_object(text)
        ):
            return _moved_path(text, origin, destination)
        if found := locate(text, origin):
            return f"{os.path.relpath(found[0], destination)}:{found[1]}"
        return value

    known = PER_TARGET | WHOLE_RUN
    return {
        keyword: moved(known[keyword.replace("_", "-")].refers_to, value)
        for keyword, value in options.items()
    }


def moved_finding(finding: Finding, origin: Path, destination: Path) -> Finding:
    """Make the replay command work from where the user is."""
    if origin == destination or not finding.evidence_file or not finding.replay:
        return finding
    path = _moved_path(finding.evidence_file, origin, destination)
    command = finding.replay.replace(shlex.quote(finding.evidence_file), shlex.quote(path), 1)
    return replace(finding, evidence_file=path, replay=command)


def locate(reference: str, origin: Path) -> tuple[str, str] | None:
    """Return the file and name that a reference points to, unless it is installed or an id."""
    source, _, name = reference.strip().rpartition(":")
    if not source or "://" in reference:
        return None
    if is_file(source):
        return os.path.realpath(origin / os.path.expanduser(source)), name  # noqa: PTH111
    module = origin / f"{source.replace('.', '/')}.py"
    return (os.path.realpath(module), name) if os.path.isfile(module) else None  # noqa: PTH113


def _moved_path(path: str, origin: Path, destination: Path) -> str:
    return path if path.startswith(("/", "~")) else os.path.relpath(origin / path, destination)
