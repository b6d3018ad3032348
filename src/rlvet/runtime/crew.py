"""Keeps a live worker at hand for a command, replacing it when it dies."""

from collections.abc import Callable
from typing import Protocol, Self

from rlvet.core.settings import Limits, Subject
from rlvet.runtime.supervisor import Worker
from rlvet.runtime.task import Emit, Result, Task


class Supervised(Protocol):
    """A worker, on this machine or on a cluster's node."""

    alive: bool
    on_tick: Callable[[], None]

    @property
    def steps(self) -> int: ...

    @property
    def output(self) -> str: ...

    @property
    def memory(self) -> int: ...

    def run(
        self,
        task: Task[Result],
        on_event: Emit = ...,
        *,
        limits: Limits | None = None,
        give_up_at: float = ...,
    ) -> Result: ...

    def close(self) -> None: ...


Hire = Callable[[Subject, Limits], Supervised]


class Crew:
    """Runs one worker at a time, which suits a simulator that allows only one instance."""

    def __init__(
        self,
        subject: Subject,
        limits: Limits,
        on_tick: Callable[[], None] = lambda: None,
        hire: Hire = Worker,
    ) -> None:
        self._subject, self._limits, self._on_tick, self._hire = subject, limits, on_tick, hire
        self._worker: Supervised | None = None
        self._earlier_steps = 0
        self._earlier_output = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dismiss()

    @property
    def worker(self) -> Supervised:
        if self._worker is None or not self._worker.alive:
            self.dismiss()
            self._worker = self._hire(self._subject, self._limits)
            self._worker.on_tick = self._on_tick
        return self._worker

    @property
    def steps(self) -> int:
        """The steps taken by every worker so far."""
        earlier, worker = self._earlier_steps, self._worker  # Another thread may be dismissing it.
        return earlier + (worker.steps if worker else 0)

    @property
    def output(self) -> str:
        worker = self._worker
        return (worker.output if worker else "") or self._earlier_output

    @property
    def memory(self) -> int:
        """The bytes that the worker held when last looked at."""
        worker = self._worker
        return worker.memory if worker and worker.alive else 0

    def dismiss(self) -> None:
        """End the worker, so that the next task starts in a new process."""
        if self._worker:
            self._worker.close()
            self._worker, self._earlier_steps, self._earlier_output = None, self.steps, self.output
