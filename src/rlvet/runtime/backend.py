"""Where workers run: on this machine, or on a Ray cluster."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rlvet.core.options import CheckOptions
from rlvet.runtime import capacity
from rlvet.runtime.cluster.joining import joined
from rlvet.runtime.restarting_worker import StartProcess
from rlvet.runtime.supervisor import WorkerProcess


class Backend(Protocol):
    cores: int
    most_workers: int
    has_links: bool  # Between its workers.

    def room_for(self, size: int) -> int:
        """Return how many more workers of this many bytes fit in memory."""

    def new_process_starter(self) -> StartProcess:
        """Return what starts the processes of one worker, one after another."""


class LocalBackend:
    has_links = True

    def __init__(self) -> None:
        self.cores = capacity.cores()
        self.most_workers = sys.maxsize

    def room_for(self, size: int) -> int:
        return max(0, capacity.spare_memory() // size)

    def new_process_starter(self) -> StartProcess:
        return WorkerProcess


@contextmanager
def open_backend(options: CheckOptions) -> Iterator[Backend]:
    if options.ray is None:
        yield LocalBackend()
        return
    with joined(options.ray):
        from rlvet.runtime.cluster.remote import RayBackend

        with RayBackend(options.target, options.limits) as cluster:
            yield cluster
