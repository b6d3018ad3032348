"""The part of a worker that lives on a node, inside a Ray actor, and supervises its process."""

import pickle
import sys
from concurrent.futures import wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from rlvet.core.events import Event
from rlvet.core.options import Limits
from rlvet.runtime.background_worker import BackgroundWorker, RunningTask
from rlvet.runtime.cautions import Caution, gather_cautions
from rlvet.runtime.cluster import pickling
from rlvet.runtime.supervisor import WorkerProcess
from rlvet.runtime.task import Finished, Task

_SECONDS_BETWEEN_UPDATES = 0.1


@dataclass(frozen=True)
class TaskUpdate:
    """Of the task in hand."""

    events: list[Event]  # Since the last update.
    steps: int
    output: str
    memory: int
    alive: bool
    outcome: Finished | BaseException | None
    cautions: set[Caution]


class NodeSupervisor:
    def __init__(self, root: str, project_files: bytes, orders: bytes) -> None:
        self._root = root
        sys.path[:0] = pickle.loads(project_files).unpack(root)
        target, self._limits = pickling.at_node(orders, root)
        self._target = replace(target, directory=root + target.directory)
        self._background = BackgroundWorker(
            self._target, self._limits, start_process=self._start_process
        )
        self._for_life = ExitStack()
        self._cautions = self._for_life.enter_context(gather_cautions(self._target))
        self._running_task: RunningTask | None = None
        self._worker: WorkerProcess | None = None

    def serve(self, request: bytes) -> bytes:
        method, *arguments = pickling.at_node(request, self._root)
        return pickling.from_node(getattr(self, method)(*arguments), self._root)

    def start(self, task: Task[Any], limits: Limits | None, seconds: float) -> TaskUpdate:
        self._running_task = self._background.start(task, limits, monotonic() + seconds)
        return self.update()

    def update(self) -> TaskUpdate:
        running, outcome = self._running_task, None
        assert running
        if wait([running.future], _SECONDS_BETWEEN_UPDATES).done:
            outcome = running.future.exception() or Finished(running.future.result())
        events = [running.events.popleft() for _ in range(len(running.events))]
        worker = self._worker
        state = (worker.output, worker.memory, worker.alive) if worker else ("", 0, False)
        return TaskUpdate(events, running.steps, *state, outcome, set(self._cautions.heard))

    def end_process(self) -> None:
        self._background.stop().result()
        self._worker = None

    def _start_process(self, *_: object) -> WorkerProcess:
        self._worker = WorkerProcess(self._target, self._limits)
        return self._worker
