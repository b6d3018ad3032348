"""Runs a worker's tasks in the background, so that several workers can work at once."""

import socket
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Generic

from rlvet.core.events import Event
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.runtime.restarting_worker import RestartingWorker, StartProcess
from rlvet.runtime.supervisor import WorkerProcess
from rlvet.runtime.task import Result, Task


class _Abandoned(Exception):
    """Nobody wants the task's result any more."""


@dataclass(eq=False)
class RunningTask(Generic[Result]):
    """A task that a worker was given, and what has come of it so far."""

    future: Future[Result] = field(init=False)
    events: deque[Event] = field(default_factory=deque)
    steps: int = 0
    seconds: float = 0.0

    @property
    def is_done(self) -> bool:
        return self.future.done()


class BackgroundWorker(RestartingWorker):
    """Has a thread to supervise it. While it is idle, `run` may be called directly."""

    def __init__(
        self,
        target: Target,
        limits: Limits,
        on_tick: Callable[[], None] = lambda: None,
        start_process: StartProcess = WorkerProcess,
    ) -> None:
        """`on_tick` is called only during direct use, and so never from its own thread."""
        super().__init__(target, limits, self._tick, start_process)
        self._thread = ThreadPoolExecutor(1, "rlvet-worker")
        self._on_direct_tick = on_tick
        self._running_task: RunningTask | None = None
        self._first_step, self._started, self._abandoned = 0, 0.0, False

    @property
    def is_idle(self) -> bool:
        return self._running_task is None or self._running_task.is_done

    def start(
        self,
        task: Task[Result],
        limits: Limits | None = None,
        give_up_at: float = float("inf"),
        *,
        in_new_worker: bool = False,
    ) -> RunningTask[Result]:
        def run() -> Result:
            try:
                if in_new_worker:
                    self.end_process()
                return self.run(task, running.events.append, limits=limits, give_up_at=give_up_at)
            finally:
                self._measure(running)

        running = RunningTask[Result]()
        self._first_step, self._started, self._abandoned = self.steps, monotonic(), False
        running.future = Future()  # The worker must look busy before its thread first ticks.
        self._running_task = running
        running.future = self._thread.submit(run)
        return running

    def stop(self) -> Future[None]:
        """Drop the task in hand, and start to end the worker."""
        self._abandoned = True
        return self._thread.submit(self.end_process)

    def close(self) -> None:
        self.stop()
        self._thread.shutdown()

    def _tick(self) -> None:
        if self._running_task is None or self.is_idle:
            self._on_direct_tick()
        elif self._abandoned:
            raise _Abandoned
        else:
            self._measure(self._running_task)

    def _measure(self, running: RunningTask) -> None:
        running.steps, running.seconds = (
            self.steps - self._first_step,
            monotonic() - self._started,
        )


def start_helping(
    helper: BackgroundWorker, task: Task[None], helped: BackgroundWorker, limits: Limits
) -> RunningTask[None] | None:
    """Start a task that has a link to another worker's, until either ends. None if it cannot be."""
    process, running = helped._process, helped._running_task
    if not (isinstance(process, WorkerProcess) and running):  # Its process has just been lost.
        return None
    assert isinstance(helper.process, WorkerProcess)
    own, other = socket.socketpair()
    with other:
        process.send_link(other)
    helper.process.send_link(own)
    helping = helper.start(task, limits)

    def cut(_: object) -> None:
        with suppress(OSError), own:
            own.shutdown(socket.SHUT_RDWR)

    for each in (running, helping):
        each.future.add_done_callback(cut)
    return helping


def stop_all(workers: Iterable[BackgroundWorker]) -> None:
    """End their workers together, as each may take seconds to close."""
    wait([worker.stop() for worker in workers])
