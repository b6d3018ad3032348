"""The inside of a worker process: takes tasks from its supervisor and runs them."""

import faulthandler
import gc
import os
import pickle
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, NoReturn

from rlvet.core.episode import Episode
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.reproducer import Script
from rlvet.protection.guarding import is_guarded
from rlvet.protection.notices import HoldsFiles, Unguarded
from rlvet.protection.scratch import Scratch
from rlvet.runtime.links import new_links
from rlvet.runtime.reaper import start_reaper

if TYPE_CHECKING:
    from rlvet.rollout.context import RuleContext


class _Stopped(BaseException):
    """The supervisor wants the worker to close its environment and end."""


def _stop(*_: object) -> NoReturn:
    raise _Stopped


def main(
    channel: int, lifeline: int, crash_log: int, stacks: int, notices: int, link_slot: int
) -> None:
    """The arguments are file descriptors."""
    to_supervisor = Connection(notices)
    reaper, to_reaper = start_reaper(lifeline, to_supervisor, channel)
    sys.argv = ["rlvet-worker"]  # Some environments parse the command line when imported.
    os.set_inheritable(channel, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, _stop)
    faulthandler.enable(stacks, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stacks, all_threads=False)
    connection = Connection(channel)
    gc.disable()
    context, copy_root = _open_context(connection, crash_log, reaper, to_reaper, to_supervisor)
    slot = socket.socket(fileno=link_slot)
    slot.setblocking(False)
    context.new_links = partial(new_links, slot)
    gc.freeze()  # Our own modules hold no garbage, and searching them slows the start and the end.
    gc.enable()
    try:
        with suppress(_Stopped, EOFError):
            _serve(connection, context, copy_root)
    finally:
        context.observe(None)
        context.close()


def _open_context(
    connection: Connection,
    crash_log: int,
    reaper: int,
    to_reaper: Connection,
    notices: Connection,
) -> tuple["RuleContext", str | None]:
    """Also return the root of the project's copy, if the worker has to work in one."""
    # Imported after the fork, so that the reaper stays small.
    from rlvet.protection.worker import protect
    from rlvet.rollout.context import RuleContext
    from rlvet.rollout.crash_log import CrashLog
    from rlvet.runtime.supervisor import WorkerProcess
    from rlvet.runtime.task import PlayScripts

    directory, name, places = connection.recv()
    own_path, copy_root = list(sys.path), None
    os.chdir(directory)
    sys.path.insert(0, directory)  # As `python -m` would, for `module:attr` in this folder.
    if not is_guarded() and (obstacle := protect(name, places, reaper, to_reaper)):
        notices.send(Unguarded(obstacle))
        copy_root = str(Scratch.of_this_worker().mirror)
    notices.close()
    target, limits = connection.recv()  # Only now, as unpickling may import the user's code.

    def elsewhere(scripts: Sequence[Script], hash_seed: int) -> list[Episode] | None:
        other = WorkerProcess(target, limits, hash_seed=hash_seed, path=own_path)
        with other, suppress(Exception):  # Its results may even fail to unpickle.
            return other.run(PlayScripts(tuple(scripts), context.traits))
        return None

    context = RuleContext(target, CrashLog(crash_log), elsewhere)
    return context, copy_root


def _serve(connection: Connection, context: "RuleContext", copy_root: str | None) -> None:
    from rlvet.runtime.cluster import pickling
    from rlvet.runtime.task import Finished

    def send(message: object) -> None:
        # Plain pickle, as PyTorch makes the connection's own share tensors by file handle.
        connection.send_bytes(
            pickling.from_node(message, copy_root) if copy_root else pickle.dumps(message)
        )

    context.emit = send
    while (task := connection.recv()) is not None:
        try:
            send(Finished(task.run(context, send)))
        except UsageError as error:
            send(type(error)(str(error)))
        except HoldsFiles as news:
            send(news)
        except Exception:
            send(InternalError(traceback.format_exc()))
