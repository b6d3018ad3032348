"""Starts a worker, gives it tasks, and watches it for death, hangs and runaway memory."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe, wait
from time import monotonic, sleep
from typing import NoReturn, Self

import cloudpickle
import psutil

from rlvet.core.episode import FaultKind
from rlvet.core.errors import NEEDS_POSIX, InternalError, UsageError
from rlvet.core.events import Event
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.core.threads import IDLE_THREADS_SLEEP
from rlvet.core.wording import size
from rlvet.protection.notices import Copying, HoldsFiles, Refused
from rlvet.protection.places import places_for
from rlvet.protection.scratch import Scratch
from rlvet.rollout.crash_log import SIZE, CrashLog, UserCall
from rlvet.runtime import links
from rlvet.runtime.cautions import Caution, note_caution
from rlvet.runtime.cluster import pickling
from rlvet.runtime.death import TaskOverran, WorkerDied, describe_exit, fault_of
from rlvet.runtime.process_tree import MARK, ProcessTree, new_mark
from rlvet.runtime.task import Emit, Finished, Result, Task

_BOOT = (
    "import sys; sys.path[:] = sys.argv[7:]; "
    "from rlvet.runtime.worker import main; main(*map(int, sys.argv[1:7]))"
)
_TICK = 0.02
_OUTPUT_KEPT = 4000  # Bytes.
_ALLOWED_GROWTH = 2 * 10**9
_SECONDS_TO_CLOSE = 2.0


class WorkerProcess:
    """A context manager. Nothing that the worker started outlives it."""

    def __init__(
        self,
        target: Target,
        limits: Limits,
        *,
        hash_seed: int = 0,
        path: Sequence[str] = (),
        shared: Sequence[str] = (),
    ) -> None:
        """`shared` are temporary folders in which the worker leaves files for its supervisor."""
        if sys.platform == "win32":
            raise UsageError(NEEDS_POSIX)
        self._target, self.limits, self._hash_seed, self._shared = (
            target,
            limits,
            hash_seed,
            shared,
        )
        self._path = path or [entry for entry in sys.path if entry]
        self.on_tick: Callable[[], None] = lambda: None
        self._resources = ExitStack()
        self._output, self._is_copying = b"", False
        self._settled_memory: int | None = None
        self._steps_when_small = 0
        self.memory = 0  # Bytes, with all that it started, when last looked at.
        self._idle = self.alive = True
        self._start(has_tools=False)

    def _start(self, *, has_tools: bool) -> None:
        target, mark = self._target, new_mark()
        self._scratch = scratch = Scratch.make(self._resources)
        if has_tools:
            scratch.tools_flag.touch()
        with ExitStack() as handed_over:
            self._launch(handed_over, {MARK: mark, **scratch.variables(*self._shared)})
        self._tree = ProcessTree(self._process.pid, mark)
        places = places_for(target, (str(scratch.path), *self._shared))
        with suppress(OSError):  # Its death is found and explained by the first task.
            self._connection.send((target.directory, target.source.text, places))
            self._connection.send_bytes(cloudpickle.dumps((target, self.limits)))

    def _launch(self, handed_over: ExitStack, told: dict[str, str]) -> None:
        ours, theirs = socket.socketpair()
        self._connection = self._resources.enter_context(Connection(ours.detach()))
        lifeline, held = os.pipe()
        self._resources.callback(os.close, held)
        handed_over.callback(os.close, lifeline)
        handed_over.enter_context(theirs)
        shared = handed_over.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._stacks = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shared.truncate(SIZE)
        self.crash_log = CrashLog(shared.fileno())
        self._notices, to_us = Pipe(duplex=False)
        self._resources.enter_context(self._notices)
        self._link_slot, their_slot = links.new_slot()
        self._resources.enter_context(self._link_slot)
        handed_over.enter_context(their_slot)
        files = (shared, self._stacks, handed_over.enter_context(to_us), their_slot)
        descriptors = (theirs.fileno(), lifeline, *(file.fileno() for file in files))
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _BOOT, *map(str, descriptors), *self._path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=descriptors,
            start_new_session=True,
            env={
                **IDLE_THREADS_SLEEP,
                **os.environ,
                **told,
                "PYTHONHASHSEED": str(self._hash_seed),
            },
        )
        assert self._process.stdout
        self._printed = self._resources.enter_context(self._process.stdout).fileno()
        os.set_blocking(self._printed, False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def steps(self) -> int:
        return self.crash_log.steps

    @property
    def output(self) -> str:
        """The end of what the worker has printed."""
        return self._output.decode(errors="replace")

    def run(
        self,
        task: Task[Result],
        on_event: Emit = lambda _: None,
        *,
        limits: Limits | None = None,
        give_up_at: float = float("inf"),
    ) -> Result:
        """Return the task's result. Raises WorkerDied or TaskOverran if the worker is no more."""
        limits, self._idle = limits or self.limits, False
        last_beat, quiet_since, checked_at = -1, monotonic(), 0.0
        sources: list[Connection | int] = [self._connection, self._printed, self._notices]
        with suppress(OSError):
            self._connection.send(task)
        while True:
            ready = wait(sources, _TICK)
            if self._printed in ready and not self._read_output():
                sources.remove(self._printed)
            if self._notices in ready and not self._read_notices():
                sources.remove(self._notices)
            if self._connection in ready:
                message = self._receive()
                if isinstance(message, HoldsFiles):  # Those files must be opened in the mirror.
                    self._end_processes()
                    self._start(has_tools=True)
                    return self.run(task, on_event, limits=limits, give_up_at=give_up_at)
                if isinstance(message, Event):
                    on_event(message)
                elif isinstance(message, Finished | Exception):
                    self._idle = True
                    if isinstance(message, Exception):
                        raise message
                    return message.result
            elif self._process.poll() is not None:
                self._found_dead()
            if (now := monotonic()) - checked_at >= _TICK:
                checked_at = now
                call, slow, beat = self.crash_log.pulse()
                if beat != last_beat or call is UserCall.NONE or self._is_copying:
                    last_beat, quiet_since = beat, now
                self._enforce(limits, call, slow, now - quiet_since)
                if now > give_up_at and now - quiet_since < limits.step_timeout / 10:
                    self._kill()
                    raise TaskOverran
                self.on_tick()

    def send_link(self, end: socket.socket) -> None:
        """Any thread may call it, during a task too."""
        with suppress(OSError):  # It has died, which its own task will report.
            links.send_link(self._link_slot, end)

    def close(self) -> None:
        """Give the environment a moment to close, and then end everything."""
        if not self.alive:
            return
        try:
            self._tree.find_descendants()
            if self._idle:
                with suppress(OSError):
                    self._connection.send(None)
            else:
                self._process.send_signal(signal.SIGINT)
            has_run_user_code = self.crash_log.pulse()[2] > 0
            patience = monotonic() + _SECONDS_TO_CLOSE * has_run_user_code
            while self._process.poll() is None and monotonic() < patience:
                self._read_output()
                sleep(0.002)
        finally:
            self._kill()

    def _enforce(self, limits: Limits, call: UserCall, slow: bool, quiet: float) -> None:
        allowed = limits.start_timeout if slow else limits.step_timeout
        if call is UserCall.OTHER_PROCESS:
            return  # That process has a supervisor of its own.
        if quiet > allowed:
            self._end(FaultKind.HUNG, f"did not return within {allowed:g} s", call, waited=quiet)
        used = self.memory = self._tree.memory()
        if self._settled_memory is None and self.crash_log.steps > 3:
            self._settled_memory = used
        if limits.memory:
            cap = limits.memory
        elif self._settled_memory is None:
            cap = max(2 * _ALLOWED_GROWTH, psutil.virtual_memory().total // 4)
        else:
            cap = self._settled_memory + _ALLOWED_GROWTH
        if used < (cap + (self._settled_memory or 0)) / 2:
            self._steps_when_small = self.crash_log.steps
        elif used > cap:
            what = f"took the process to {size(used)} of memory, past the cap of {size(cap)}"
            # Slow growth crosses the line at any moment, but it is the steps that add to it.
            between_steps = call is UserCall.NONE and self.crash_log.steps
            self._end(FaultKind.OUT_OF_MEMORY, what, UserCall.STEP if between_steps else call)

    def _receive(self) -> object:
        try:
            return pickling.at_home(self._connection.recv_bytes())
        except (EOFError, OSError):
            self._found_dead()

    def _read_notices(self) -> bool:
        """Return False once nothing more can come."""
        while self._notices.poll():
            try:
                notice = self._notices.recv()
            except EOFError:
                return False
            if isinstance(notice, Copying):
                self._is_copying = not notice.is_done
            elif isinstance(notice, Caution):
                note_caution(self._target.source.text, notice)
            else:
                self._kill()
                raise UsageError(str(notice)) if isinstance(notice, Refused) else notice
        return True

    def _found_dead(self) -> NoReturn:
        self._read_notices()  # If the guard failed, the worker was ended with it.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_CLOSE)
        status, call = self._process.poll(), self.crash_log.pulse()[0]
        what = "closed rlvet's connection to it" if status is None else describe_exit(status)
        if call is UserCall.NONE and not self.crash_log.pulse()[2]:
            self._kill()
            raise InternalError(f"A worker could not start: it {what}.\n{self.output}")
        self._end(FaultKind.DIED, what, call)

    def _end(self, kind: FaultKind, what: str, call: UserCall, waited: float = 0.0) -> NoReturn:
        if kind is FaultKind.HUNG:
            self._process.send_signal(signal.SIGUSR1)  # Makes it write its stack.
            sleep(0.1)
        self._stacks.seek(0)
        stacks = self._stacks.read().decode(errors="replace").replace(str(self._scratch.mirror), "")
        self._kill()
        history = self.crash_log.scripts()
        fault = fault_of(kind, what, call, history, stacks)
        steps = self.crash_log.steps
        gradual = steps - self._steps_when_small > 20 and self._steps_when_small > 0
        raise WorkerDied(fault, call, what, tuple(history), self.output, steps, waited, gradual)

    def _read_output(self) -> bool:
        """Return False once nothing more can come."""
        try:
            chunk = os.read(self._printed, 2**20)
        except BlockingIOError:
            return True
        self._output = (self._output + chunk)[-_OUTPUT_KEPT:]
        return bool(chunk)

    def _kill(self) -> None:
        self.alive = False
        self._end_processes()

    def _end_processes(self) -> None:
        self._tree.kill()
        self._process.wait()
        self._read_output()
        self._resources.close()
