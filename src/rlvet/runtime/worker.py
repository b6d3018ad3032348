"""The inside of a worker process: takes tasks from its supervisor and runs them."""

import faulthandler
import gc
import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, NoReturn

from rlvet.core.episode import Episode
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.trial import Script
from rlvet.runtime.guardian import start_guardian

if TYPE_CHECKING:
    from rlvet.rollout.lab import Lab


class _Dismissed(BaseException):
    """The supervisor wants the worker to close its environment and end."""


def _dismiss(*_: object) -> NoReturn:
    raise _Dismissed


def main(channel: int, lifeline: int, journal: int, stacks: int) -> None:
    """The arguments are file descriptors."""
    start_guardian(lifeline, channel)
    sys.argv = ["rlvet-worker"]  # Some environments parse the command line when imported.
    os.set_inheritable(channel, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, _dismiss)
    faulthandler.enable(stacks, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stacks, all_threads=False)
    connection = Connection(channel)
    gc.disable()
    lab = _open_lab(connection, journal)
    gc.freeze()  # Our own modules hold no garbage, and searching them slows the start and the end.
    gc.enable()
    try:
        with suppress(_Dismissed, EOFError):
            _serve(connection, lab)
    finally:
        lab.observe(None)
        lab.close()


def _open_lab(connection: Connection, journal: int) -> "Lab":
    # Imported after the fork, so that the guardian stays small.
    from rlvet.rollout.journal import Journal
    from rlvet.rollout.lab import Lab
    from rlvet.runtime.supervisor import Worker
    from rlvet.runtime.task import PlayScripts

    subject, limits = connection.recv()
    own_path = list(sys.path)

    def elsewhere(scripts: Sequence[Script], hash_seed: int) -> list[Episode] | None:
        other = Worker(subject, limits, hash_seed=hash_seed, path=own_path)
        with other, suppress(Exception):  # Its results may even fail to unpickle.
            return other.run(PlayScripts(tuple(scripts), lab.traits))
        return None

    os.chdir(subject.directory)
    sys.path.insert(0, subject.directory)  # As `python -m` would, for `module:attr` in this folder.
    lab = Lab(subject, Journal(journal), elsewhere)
    return lab


def _serve(connection: Connection, lab: "Lab") -> None:
    from rlvet.runtime.task import Finished

    while (task := connection.recv()) is not None:
        try:
            # Plain pickle, as PyTorch makes the connection's own share tensors by file handle.
            connection.send_bytes(pickle.dumps(Finished(task.run(lab, connection.send))))
        except UsageError as error:
            connection.send(UsageError(str(error)))
        except Exception:
            connection.send(InternalError(traceback.format_exc()))
