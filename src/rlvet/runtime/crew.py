"""Keeps a live worker at hand for a command, replacing it when it dies."""

from collections.abc import Callable
from typing import Self

from rlvet.core.settings import Limits, Subject
from rlvet.runtime.supervisor import Worker


class Crew:
    """Runs one worker at a time, which suits a simulator that allows only one instance."""

    def __init__(
        self, subject: Subject, limits: Limits, on_tick: Callable[[], None] = lambda: None
    ) -> None:
        self._subject, self._limits, self._on_tick = subject, limits, on_tick
        self._worker: Worker | None = None
        self._earlier_steps = 0
        self._earlier_output = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dismiss()

    @property
    def worker(self) -> Worker:
        if self._worker is None or not self._worker.alive:
            self.dismiss()
            self._worker = Worker(self._subject, self._limits)
            self._worker.on_tick = self._on_tick
        return self._worker

    @property
    def steps(self) -> int:
        """The steps taken by every worker so far."""
        return self._earlier_steps + (self._worker.journal.steps if self._worker else 0)

    @property
    def output(self) -> str:
        return (self._worker.output if self._worker else "") or self._earlier_output

    def dismiss(self) -> None:
        """End the worker, so that the next task starts in a new process."""
        if self._worker:
            self._worker.close()
            self._earlier_steps, self._earlier_output, self._worker = self.steps, self.output, None
