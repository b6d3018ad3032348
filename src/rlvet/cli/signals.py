"""Turns SIGTERM and SIGHUP into Ctrl-C, so that each keeps the results so far."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_stopped_by: int | None = None
_holding = False


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, _hang_up)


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


def _hang_up(number: int, frame: object) -> None:
    """A write to a terminal that has gone would fail, and take the report with it."""
    for descriptor in (1, 2):
        try:
            os.write(descriptor, b"")
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    if not received():  # The shell and the kernel may each send one.
        _stop(number, frame)


def _stop(number: int, _: object) -> None:
    global _stopped_by, _holding
    _stopped_by = number
    if not _holding:
        raise KeyboardInterrupt
    _holding = False
