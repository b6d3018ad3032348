"""Turns SIGTERM into Ctrl-C, so that either one keeps the results so far."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_stopped_by: int | None = None
_holding = False


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)


def received() -> bool:
    return _stopped_by is not None


def exit_status() -> int:
    """What a shell expects of a command that the last signal ended."""
    return 128 + (_stopped_by or signal.SIGINT)


@contextmanager
def held() -> Iterator[None]:
    """Let the block finish through one signal. A second stops it."""
    global _holding
    _holding = True
    try:
        yield
    finally:
        _holding = False


def _stop(number: int, _: object) -> None:
    global _stopped_by, _holding
    _stopped_by = number
    if not _holding:
        raise KeyboardInterrupt
    _holding = False
