"""The exceptions that rlvet raises on purpose, and the wording of other people's."""

import difflib
import pkgutil
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = str(Path(__file__).parent.parent)
_PLUMBING = ("<frozen", "<string>", "/importlib/", "/gymnasium/core.py", "/gymnasium/wrappers/")
NEEDS_POSIX = "rlvet's workers do not run on Windows itself. Run it under WSL."
_MOST_FRAMES = 8
_LONGEST_MESSAGE = 2000


class UsageError(Exception):
    """rlvet could not run because of what it was given. The message names the cause."""


class InternalError(Exception):
    """rlvet's own code failed in a worker. The message holds the traceback."""


def describe_error(error: BaseException) -> str:
    """Return `ValueError: text`, cut to a readable length."""
    summary = traceback.TracebackException(type(error), error, None)
    summary.__notes__ = None  # type: ignore[assignment]  # They would follow the line wanted.
    text = list(summary.format_exception_only())[-1].rstrip("\n")
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + " [...]"


def user_frames(error: BaseException) -> tuple[str, ...]:
    """Return the innermost frames of an exception, without rlvet's own."""
    return format_frames(traceback.extract_tb(error.__traceback__))


def format_frames(frames: Iterable[traceback.FrameSummary]) -> tuple[str, ...]:
    """Write one line for each frame that is the user's, outermost first."""
    lines = [
        f"{frame.filename}:{frame.lineno} in {frame.name}"
        + (f": {frame.line}" if frame.line else "")
        for frame in frames
        if not frame.filename.startswith(_PACKAGE)
        and not any(part in frame.filename for part in _PLUMBING)
    ]
    return tuple(lines[-_MOST_FRAMES:])


def blame(doing: str, error: BaseException) -> UsageError:
    """Turn an exception in the user's code into a short message with the user's frames."""
    if isinstance(error, SyntaxError):
        return UsageError(
            f"{doing} failed: {error.filename}, line {error.lineno}: "
            f"{type(error).__name__}: {error.msg}"
        )
    lines = [f"{doing} failed: {describe_error(error)}"]
    lines += [f"  at {frame}" for frame in user_frames(error)[-3:]]
    if isinstance(error, ModuleNotFoundError):
        lines.append(_missing_module(error.name or ""))
    return UsageError("\n".join(lines))


def _missing_module(name: str) -> str:
    package, _, part = name.rpartition(".")
    if package not in sys.modules:
        return f"Install {name!r} in the Python environment that rlvet runs in."
    folders = getattr(sys.modules[package], "__path__", [])
    known = (module.name for module in pkgutil.iter_modules(folders))
    return f"{package} is installed, but has no such module.{suggest(part, known)}"


def suggest(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" for the nearest known word, or nothing."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""
