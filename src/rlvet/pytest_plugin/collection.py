"""What both kinds of test need: a folder to start from, and ways to fail and warn."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import pytest

from rlvet.commands.project.file import Project, find_project
from rlvet.core.errors import UsageError
from rlvet.pytest_plugin import AuditWarning
from rlvet.report.text import visible


def cases_or_failure(
    collect: Callable[[pytest.Metafunc], list[Any]], metafunc: pytest.Metafunc
) -> list[Any]:
    """A bad option gives one failing test, as an error in collection would stop every test."""
    try:
        return collect(metafunc)
    except UsageError as error:
        problem = f"rlvet could not run: {error}"
        return [pytest.param(lambda _: fail(problem), id="setup")]


def surroundings(metafunc: pytest.Metafunc) -> tuple[Project | None, Path]:
    """Return the test file's project, and the folder where its relative paths start."""
    project = find_project(metafunc.definition.path.parent)
    return project, project.root if project else metafunc.config.rootpath


def fail(text: str) -> NoReturn:
    pytest.fail(visible(text), pytrace=False)


def warn(text: str, request: pytest.FixtureRequest) -> None:
    # Line 0 keeps a line of source out of the warning, and the test's file is more use than ours.
    warnings.warn_explicit(visible(text), AuditWarning, str(request.path), 0)
