"""Keeps track of a worker and every process it starts, to weigh them and to end them."""

import os
import signal
from contextlib import suppress
from time import monotonic, thread_time

import psutil

from rlvet.core.memory import held_by

MARK = "RLVET_WORKER"  # An environment variable, which even a detached process inherits.
# Listing children reads the whole process table, so a busy machine gets it less often.
_LEAST_PAUSE, _MOST_PAUSE, _LISTING_SHARE = 0.2, 1.0, 0.005


def new_mark() -> str:
    """Return a value for MARK. It holds the present one, as a worker may start workers."""
    return f"{os.environ.get(MARK, '')}/{os.urandom(8).hex()}"


class ProcessTree:
    def __init__(self, pid: int, mark: str) -> None:
        self._mark = mark
        self._pid = pid
        self._members: set[psutil.Process] = set()
        self._next_listing = 0.0

    def memory(self) -> int:
        if monotonic() > self._next_listing:
            self.find_descendants()
        total = 0
        for member in tuple(self._members):
            try:
                total += held_by(member)
            except psutil.Error:
                self._members.discard(member)
        return total

    def find_descendants(self) -> None:
        """Remember the descendants now, as they cannot be traced once their parent is gone."""
        started = thread_time()
        with suppress(psutil.Error):
            head = psutil.Process(self._pid)
            self._members.update((head, *head.children(recursive=True)))
        pause = (thread_time() - started) / _LISTING_SHARE
        self._next_listing = monotonic() + min(_MOST_PAUSE, max(_LEAST_PAUSE, pause))

    def kill(self) -> None:
        """End them all, the caller last if it is one of them."""
        self.kill_others()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)

    def kill_others(self) -> None:
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                belongs = process in self._members or self._mark in process.environ().get(MARK, "")
                if belongs and process.pid != os.getpid():
                    process.kill()
