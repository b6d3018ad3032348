"""Keeps track of a worker and every process it starts, to weigh them and to end them."""

import os
import signal
from contextlib import suppress
from time import monotonic

import psutil

_CENSUS_SECONDS = 0.2  # Listing children reads the whole process table.


class Family:
    def __init__(self, pid: int) -> None:
        self._head = psutil.Process(pid)
        self._members: set[psutil.Process] = set()
        self._counted_at = 0.0

    def memory(self) -> int:
        if monotonic() - self._counted_at > _CENSUS_SECONDS:
            self.census()
        total = 0
        for member in (self._head, *self._members):
            try:
                total += member.memory_info().rss
            except psutil.Error:
                self._members.discard(member)
        return total

    def census(self) -> None:
        """Remember the descendants now, as they cannot be traced once their parent is gone."""
        self._counted_at = monotonic()
        with suppress(psutil.Error):
            self._members.update(self._head.children(recursive=True))

    def kill(self) -> None:
        self.census()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._head.pid, signal.SIGKILL)
        for member in self._members:
            with suppress(psutil.Error):
                member.kill()
