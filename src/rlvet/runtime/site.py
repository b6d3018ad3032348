"""Where workers run: on this machine, or on a Ray cluster."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rlvet.core.settings import Settings
from rlvet.runtime import capacity
from rlvet.runtime.cluster.joining import joined
from rlvet.runtime.crew import Hire
from rlvet.runtime.supervisor import Worker


class Site(Protocol):
    cores: int
    most_workers: int

    def room_for(self, size: int) -> int:
        """Return how many more workers of this many bytes fit in memory."""

    def bench(self) -> Hire:
        """Return what starts the workers of one crew, one after another."""


class ThisMachine:
    def __init__(self) -> None:
        self.cores = capacity.cores()
        self.most_workers = sys.maxsize

    def room_for(self, size: int) -> int:
        return max(0, capacity.spare_memory() // size)

    def bench(self) -> Hire:
        return Worker


@contextmanager
def open_site(settings: Settings) -> Iterator[Site]:
    if settings.ray is None:
        yield ThisMachine()
        return
    with joined(settings.ray):
        from rlvet.runtime.cluster.remote import Cluster

        with Cluster(settings.subject, settings.limits) as cluster:
            yield cluster
