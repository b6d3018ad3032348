"""Ends a worker and all that it started if its supervisor vanishes, even by SIGKILL.

It is a process and not a thread, because a hung extension can hold the interpreter for ever.
"""

import os
import select
import signal
from contextlib import suppress


def start_guardian(lifeline: int, *not_to_hold: int) -> None:
    """Fork the guardian. Call this before anything heavy is imported."""
    worker = os.getpid()
    if os.fork():
        os.close(lifeline)
        return
    try:
        for descriptor in (1, 2, *not_to_hold):
            os.close(descriptor)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        select.select([lifeline], [], [])  # Nobody writes to it, so this waits for its closing.
        import psutil

        with suppress(psutil.Error):  # Some may have left the process group.
            for process in psutil.Process(worker).children(recursive=True):
                if process.pid != os.getpid():
                    with suppress(psutil.Error):
                        process.kill()
    finally:
        os.killpg(0, signal.SIGKILL)
