"""Keeps a live worker process at hand for a command, replacing it when it dies."""

from collections.abc import Callable
from typing import Protocol, Self

from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.runtime.supervisor import WorkerProcess
from rlvet.runtime.task import Emit, Result, Task


class SupervisedProcess(Protocol):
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


StartProcess = Callable[[Target, Limits], SupervisedProcess]


class RestartingWorker:
    """Runs one process at a time, which suits a simulator that allows only one instance."""

    def __init__(
        self,
        target: Target,
        limits: Limits,
        on_tick: Callable[[], None] = lambda: None,
        start_process: StartProcess = WorkerProcess,
    ) -> None:
        self._target, self._limits, self._on_tick, self._start_process = (
            target,
            limits,
            on_tick,
            start_process,
        )
        self._process: SupervisedProcess | None = None
        self._earlier_steps = 0
        self._earlier_output = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end_process()

    @property
    def process(self) -> SupervisedProcess:
        if self._process is None or not self._process.alive:
            self.end_process()
            self._process = self._start_process(self._target, self._limits)
            self._process.on_tick = self._on_tick
        return self._process

    def run(
        self,
        task: Task[Result],
        on_event: Emit = lambda _: None,
        *,
        limits: Limits | None = None,
        give_up_at: float = float("inf"),
    ) -> Result:
        return self.process.run(task, on_event, limits=limits, give_up_at=give_up_at)

    @property
    def steps(self) -> int:
        """The steps taken by every process so far."""
        earlier, process = (
            self._earlier_steps,
            self._process,
        )  # Another thread may be ending it.
        return earlier + (process.steps if process else 0)

    @property
    def output(self) -> str:
        process = self._process
        return (process.output if process else "") or self._earlier_output

    @property
    def memory(self) -> int:
        """The bytes that the worker held when last looked at."""
        process = self._process
        return process.memory if process and process.alive else 0

    def end_process(self) -> None:
        """End the process, so that the next task starts in a new one."""
        if self._process:
            self._process.close()
            self._process, self._earlier_steps, self._earlier_output = None, self.steps, self.output
