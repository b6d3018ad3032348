"""Decides where a report may be written: never over anything but another report."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rlvet.core.errors import UsageError
from rlvet.core.files import require_writable

_REPORT = re.compile(
    rb"""\A\s*(?:\{\s*"format":\s*\d+,\s*"(?:target|verdict|command)"
    |<\?xml[^>]*>\s*<testsuites\ name="rlvet"
    |<!doctype\ html>\s*<html[^>]*class="rlvet-page")""",
    re.VERBOSE,
)
_TARGET = re.compile(r".*://.*|.+:[A-Za-z_][\w.]*|.*-v\d+")
_SUFFIXES = (".json", ".html", ".htm", ".xml")


def require_report_path(flag: str, text: str, inputs: Iterable[str | Path] = ()) -> Path:
    """Fail now, rather than after a minute's work. `inputs` may hold text that is no path."""
    path = Path(text).expanduser()
    if _TARGET.fullmatch(text) and path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"{flag} needs a path, and {text} looks like a target.")
    if any(_is_same(path, other) for other in inputs):
        raise UsageError(f"{flag} would overwrite {text}, which this command reads.")
    is_source = path.suffix.lower() in (".py", ".toml") and path.exists()  # Even an empty one.
    if is_source or (_beginning(path) and not is_report(path)):
        raise UsageError(
            f"{flag} would overwrite {text}, which is no report of rlvet's. "
            "Choose another path, or remove that file."
        )
    require_writable(path)
    return path


def require_gif_path(path: Path) -> None:
    if not (_beginning(path) or b"GIF8").startswith(b"GIF8"):
        raise UsageError(f"--gif would overwrite {path}, which is no GIF. Choose another path.")
    require_writable(path)


def is_report(path: Path) -> bool:
    return bool(_REPORT.match(_beginning(path)))


def _beginning(path: Path) -> bytes:
    """Return nothing for an empty file, as `mktemp` makes, or where there is no plain file."""
    if not os.path.isfile(path):  # noqa: PTH113
        return b""
    try:
        with path.open("rb") as file:
            return file.read(256)
    except OSError as error:
        raise UsageError(f"Cannot tell what {path} holds: {error.strerror}.") from None


def _is_same(path: Path, other: str | Path) -> bool:
    names = {str(other), str(other).rpartition(":")[0]} - {""}  # The second for file.py:attr.
    paths = (os.path.expanduser(name) for name in names if "\0" not in name)  # noqa: PTH111
    return os.path.realpath(path) in map(os.path.realpath, paths)
