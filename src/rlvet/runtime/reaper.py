"""A process beside each worker. It guards the user's files from the worker, and ends the worker and
all that it started if their supervisor vanishes, even by SIGKILL.

It is a process and not a thread, because a hung extension can hold the interpreter for ever.
"""

import os
import select
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn

from rlvet.protection.guarding import guard_worker
from rlvet.protection.scratch import remove_leftovers


def start_reaper(lifeline: int, notices: Connection, *not_to_hold: int) -> tuple[int, Connection]:
    """Fork the reaper, before anything heavy is imported. Return its id and a line to it."""
    worker, (to_reaper, to_worker) = os.getpid(), Pipe()
    if reaper := os.fork():
        os.close(lifeline)
        to_worker.close()
        return reaper, to_reaper
    try:
        to_reaper.close()
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for descriptor in (1, 2, *not_to_hold):
            os.dup2(nowhere, descriptor)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        watch = threading.Thread(target=_end_all_when_closed, args=(lifeline, worker))
        with suppress(EOFError, OSError):  # The worker or its supervisor has ended.
            guard_worker(worker, to_worker, notices, on_tested=watch.start)
        watch.join()
    finally:
        os.killpg(0, signal.SIGKILL)
        os._exit(1)


def _end_all_when_closed(lifeline: int, worker: int) -> NoReturn:
    try:
        select.select([lifeline], [], [])  # Nobody writes to it, so this waits for its closing.
        from rlvet.runtime.process_tree import MARK, ProcessTree

        ProcessTree(worker, os.environ[MARK]).kill_others()
        remove_leftovers()
    finally:
        os.killpg(0, signal.SIGKILL)
        os._exit(1)
