"""Turns SIGTERM into Ctrl-C, so that either one keeps the results so far."""

import signal
from typing import NoReturn

_stopped_by = signal.SIGINT


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)


def exit_status() -> int:
    """What a shell expects of a command that the last signal ended."""
    return 128 + _stopped_by


def _stop(number: int, _: object) -> NoReturn:
    global _stopped_by
    _stopped_by = signal.Signals(number)
    raise KeyboardInterrupt
