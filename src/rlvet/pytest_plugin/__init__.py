"""Turns an audit, or saved evidence, into pytest tests.

pytest imports this in every project that has rlvet installed, so all the work is imported later.
"""

import os
from collections.abc import Callable, Mapping
from typing import Any

import pytest

__all__ = ["AuditWarning", "evidence_tests", "rule_tests"]


class AuditWarning(UserWarning):
    """A finding that may be intended, and so does not fail its test."""


def rule_tests(target: Any, **options: Any) -> Callable[..., None]:
    """Return a test for each rule: `test_maze = rule_tests("maze.py:Maze", goal="solved")`.

    The options are those of `rlvet.check()`, and `strict`. They win over `[tool.rlvet]`.
    """

    def collect(metafunc: pytest.Metafunc) -> list[Any]:
        from rlvet.pytest_plugin.audits import collect_rules

        return collect_rules(metafunc, target, options)

    return _test_of(collect)


def evidence_tests(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    kwargs: Mapping[str, Any] | None = None,
    reset_kwargs: Mapping[str, Any] | None = None,
    trust: bool = False,
) -> Callable[..., None]:
    """Return a test for each evidence file, which fails while its fault is there.

    `path` is a file, a folder or a glob. The other options are those of `rlvet replay`.
    """

    def collect(metafunc: pytest.Metafunc) -> list[Any]:
        from rlvet.commands.replay.request import Given
        from rlvet.pytest_plugin.regression_tests import collect_evidence

        return collect_evidence(
            metafunc,
            os.fspath(path),
            Given(target, {"kwargs": kwargs or {}, "reset_kwargs": reset_kwargs or {}}, trust),
        )

    return _test_of(collect)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if collect := getattr(metafunc.function, "rlvet_collect", None):
        from rlvet.pytest_plugin.collection import cases_or_failure

        metafunc.parametrize("rlvet_case", cases_or_failure(collect, metafunc))


def _test_of(collect: Callable[[pytest.Metafunc], list[Any]]) -> Callable[..., None]:
    # `_` takes the instance when the test is in a class.
    def test(
        _: object = None, /, *, rlvet_case: Callable[..., None], request: pytest.FixtureRequest
    ) -> None:
        rlvet_case(request)

    test.rlvet_collect = collect  # type: ignore[attr-defined]
    return test
