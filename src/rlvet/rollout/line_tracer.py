"""Finds the line of the user's code that changes something, such as a global generator."""

import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

from rlvet.core.errors import format_frames

_MOST_LINES = 20_000  # Each costs a reading.
_LIBRARIES = {"rlvet", "random", "numpy", "torch", "scipy", "gymnasium.spaces"}


class LineTracer:
    """A context manager. From `start` on, it takes a reading after each of the user's lines."""

    def __init__(self, read: Callable[[], object]) -> None:
        self.frames: tuple[str, ...] = ()
        self._read, self._lines_left = read, _MOST_LINES
        self._running: list[FrameType] = []
        self._last: object = None

    def __enter__(self) -> Self:
        self._outer = sys.gettrace()
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._outer)

    def start(self) -> None:
        sys.settrace(self._trace)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if self.frames or self._lines_left <= 0 or (event == "call" and _is_library(frame)):
            return None
        self._lines_left -= 1
        now = self._read()
        if self._running and now != self._last:
            self.frames = format_frames([traceback.FrameSummary(*self._line)])
        if event == "call":
            self._running.append(frame)
        elif event == "return":
            self._running.pop()
        if self._running:
            code, line = self._running[-1].f_code, self._running[-1].f_lineno
            self._line: tuple[str, int, str] = code.co_filename, line, code.co_name
        self._last = now
        return self._trace


def _is_library(frame: FrameType) -> bool:
    parts = str(frame.f_globals.get("__name__")).split(".")
    return not _LIBRARIES.isdisjoint((parts[0], ".".join(parts[:2])))
