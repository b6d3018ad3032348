"""The part of a crew that lives on a node, inside a Ray actor: it supervises the worker there."""

import pickle
import sys
from concurrent.futures import wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from rlvet.core.events import Event
from rlvet.core.settings import Limits
from rlvet.runtime.cautions import Caution, gather_cautions
from rlvet.runtime.cluster import post
from rlvet.runtime.lane import Errand, Lane
from rlvet.runtime.supervisor import Worker
from rlvet.runtime.task import Finished, Task

_SECONDS_BETWEEN_NEWS = 0.1


@dataclass(frozen=True)
class News:
    """Of the task in hand."""

    events: list[Event]  # Since the last news.
    steps: int
    output: str
    memory: int
    alive: bool
    outcome: Finished | BaseException | None
    cautions: set[Caution]


class Host:
    def __init__(self, root: str, luggage: bytes, orders: bytes) -> None:
        self._root = root
        sys.path[:0] = pickle.loads(luggage).unpack(root)
        subject, self._limits = post.at_node(orders, root)
        self._subject = replace(subject, directory=root + subject.directory)
        self._lane = Lane(self._subject, self._limits, hire=self._hire)
        self._for_life = ExitStack()
        self._cautions = self._for_life.enter_context(gather_cautions(self._subject))
        self._errand: Errand | None = None
        self._worker: Worker | None = None

    def serve(self, request: bytes) -> bytes:
        method, *arguments = post.at_node(request, self._root)
        return post.from_node(getattr(self, method)(*arguments), self._root)

    def start(self, task: Task[Any], limits: Limits | None, seconds: float) -> News:
        self._errand = self._lane.start(task, limits, monotonic() + seconds)
        return self.news()

    def news(self) -> News:
        errand, outcome = self._errand, None
        assert errand
        if wait([errand.future], _SECONDS_BETWEEN_NEWS).done:
            outcome = errand.future.exception() or Finished(errand.future.result())
        events = [errand.events.popleft() for _ in range(len(errand.events))]
        worker = self._worker
        state = (worker.output, worker.memory, worker.alive) if worker else ("", 0, False)
        return News(events, errand.steps, *state, outcome, set(self._cautions.heard))

    def dismiss(self) -> None:
        self._lane.stop().result()
        self._worker = None

    def _hire(self, *_: object) -> Worker:
        self._worker = Worker(self._subject, self._limits)
        return self._worker
