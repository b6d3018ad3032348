"""A run that ends with no report must not leave the last run's in its place, for CI to publish."""

import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

FLAGS = ("--json", "--html", "--junit")
_expected: dict[str, Path] = {}


def expect_reports(words: Sequence[str]) -> None:
    """Read the paths from the command line itself, which may turn out to be wrong elsewhere."""
    parts = [
        part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
    ]
    paths = [os.path.realpath(os.path.expanduser(part)) for part in parts]  # noqa: PTH111
    for (flag, text), path in zip(pairwise(parts), paths[1:], strict=True):
        if flag in FLAGS and paths.count(path) == 1:  # `rlvet report` may be reading that file.
            expect_report(flag, text)


def expect_report(flag: str, text: str) -> None:
    _expected[flag] = Path(text).expanduser()


def delivered() -> None:
    _expected.clear()


def replace_stale_reports(problem: str) -> None:
    from contextlib import suppress

    from rlvet.cli.destinations import is_report
    from rlvet.core.errors import UsageError
    from rlvet.core.files import write_atomically
    from rlvet.core.outcome import Outcome

    for flag, path in _expected.items():
        with suppress(UsageError):
            if is_report(path):
                from rlvet.cli.outputs import rendered

                write_atomically(path, rendered(flag, [Outcome("rlvet", problem=problem)]))
