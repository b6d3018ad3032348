"""The guard's process: it makes sure that guarding works here, and then guards its worker."""

import os
import platform
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from rlvet.core.errors import InternalError
from rlvet.protection import ptrace
from rlvet.protection.guard import NO_GUARD, Guard
from rlvet.protection.mirror import Mirror
from rlvet.protection.notices import Refused
from rlvet.protection.places import Place
from rlvet.protection.scratch import Scratch
from rlvet.protection.syscalls import MACHINES, filter_for_writes

GUARDED = "RLVET_GUARDED"  # An environment variable.
_SECONDS_TO_TEST = 20


def guard_worker(
    worker: int, to_worker: Connection, notices: Connection, on_tested: Callable[[], None]
) -> None:
    """Answer the worker's places with None, or with why it cannot be guarded. Then guard it.

    The test forks, so threads must wait for `on_tested`.
    """
    scratch, obstacle = Scratch.of_this_worker(), None if is_guarded() else _obstacle()
    on_tested()
    places = to_worker.recv()
    if not obstacle:
        try:
            mirror = Mirror(scratch, places, notices.send)
            guard = Guard(MACHINES[platform.machine()], mirror, worker)
        except OSError as error:
            obstacle = f"a worker may not be traced ({error.strerror})"
    to_worker.send(obstacle)
    if obstacle:
        return
    try:
        guard.run()
    except Refused as refused:
        notices.send(refused)
    except Exception:
        notices.send(InternalError(traceback.format_exc()))


def is_guarded() -> bool:
    """Whether a guarded worker started this process, which is then under the same guard."""
    return GUARDED in os.environ and "TracerPid:\t0\n" not in Path("/proc/self/status").read_text()


def stop_at_writes() -> None:
    """Call this in the thread that is traced. Without a tracer, its writes would all fail."""
    machine = MACHINES[platform.machine()]
    ptrace.add_filter(machine, filter_for_writes(machine))


def _obstacle() -> str | None:
    if os.environ.get(NO_GUARD, "0") not in ("", "0"):
        return f"{NO_GUARD} is set"
    if sys.platform != "linux" or platform.machine() not in MACHINES or sys.maxsize < 2**32:
        return "that needs Linux on x86-64 or 64-bit Arm"
    try:
        return None if _passes_test() else "this kernel lacks seccomp filters"
    except Exception as error:
        return f"this system does not allow ptrace as rlvet uses it ({error})"


def _passes_test() -> bool:
    """Guard a child that adds to a file. It must read back its change, and we must not see it."""
    scratch = Scratch(Scratch.of_this_worker().path / "test")
    project = Scratch.of_this_worker().path.resolve() / "test-project"
    for folder in (scratch.path, project):
        folder.mkdir()
    (file := project / "file").write_text("a")
    (go, say_go), (result, say_result) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(_SECONDS_TO_TEST)
            os.read(go, 1)
            os.write(say_result, _add_to(file))
        finally:
            os._exit(0)
    try:
        mirror = Mirror(scratch, {str(project): Place.PROJECT}, lambda _: None)
        guard = Guard(MACHINES[platform.machine()], mirror, child)
        os.write(say_go, b".")
        guard.run()
    except Exception:
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        raise
    os.close(say_result)
    return os.read(result, 8) == b"ab" and file.read_text() == "a"


def _add_to(file: Path) -> bytes:
    stop_at_writes()
    with file.open("a") as end:
        end.write("b")
    return file.read_bytes()
