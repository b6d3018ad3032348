"""Runs a crew's tasks in the background, so that several crews can work at once."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from time import monotonic
from typing import Generic

from rlvet.core.events import Event
from rlvet.core.settings import Limits, Subject
from rlvet.runtime.crew import Crew, Hire
from rlvet.runtime.supervisor import Worker
from rlvet.runtime.task import Result, Task


class _Abandoned(Exception):
    """Nobody wants the task's result any more."""


@dataclass(eq=False)
class Errand(Generic[Result]):
    """A task that a lane was given, and what has come of it so far."""

    future: Future[Result] = field(init=False)
    events: deque[Event] = field(default_factory=deque)
    steps: int = 0
    seconds: float = 0.0


class Lane:
    """A crew with a thread to supervise it. While the lane is idle, `crew` may be used directly."""

    def __init__(
        self,
        subject: Subject,
        limits: Limits,
        on_tick: Callable[[], None] = lambda: None,
        hire: Hire = Worker,
    ) -> None:
        """`on_tick` is called only during direct use, and so never from the lane's thread."""
        self.crew = Crew(subject, limits, self._tick, hire)
        self._thread = ThreadPoolExecutor(1, "rlvet-lane")
        self._on_tick = on_tick
        self._errand: Errand | None = None
        self._first_step, self._started, self._abandoned = 0, 0.0, False

    @property
    def is_idle(self) -> bool:
        return self._errand is None or self._errand.future.done()

    def start(
        self,
        task: Task[Result],
        limits: Limits | None = None,
        give_up_at: float = float("inf"),
        *,
        in_new_worker: bool = False,
    ) -> Errand[Result]:
        def run() -> Result:
            try:
                if in_new_worker:
                    self.crew.dismiss()
                return self.crew.worker.run(
                    task, errand.events.append, limits=limits, give_up_at=give_up_at
                )
            finally:
                self._measure(errand)

        errand = Errand[Result]()
        self._first_step, self._started, self._abandoned = self.crew.steps, monotonic(), False
        errand.future = Future()  # The lane must look busy before its thread first ticks.
        self._errand = errand
        errand.future = self._thread.submit(run)
        return errand

    def stop(self) -> Future[None]:
        """Drop the task in hand, and start to end the worker."""
        self._abandoned = True
        return self._thread.submit(self.crew.dismiss)

    def close(self) -> None:
        self.stop()
        self._thread.shutdown()

    def _tick(self) -> None:
        if self._errand is None or self.is_idle:
            self._on_tick()
        elif self._abandoned:
            raise _Abandoned
        else:
            self._measure(self._errand)

    def _measure(self, errand: Errand) -> None:
        errand.steps, errand.seconds = (
            self.crew.steps - self._first_step,
            monotonic() - self._started,
        )


def stop_all(lanes: Iterable[Lane]) -> None:
    """End their workers together, as each may take seconds to close."""
    wait([lane.stop() for lane in lanes])
