"""Ends a worker and all that it started if its supervisor vanishes, even by SIGKILL.

It is a process and not a thread, because a hung extension can hold the interpreter for ever.
"""

import os
import select
import signal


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
        from rlvet.runtime.family import MARK, Family

        Family(worker, os.environ[MARK]).kill()
    finally:
        os.killpg(0, signal.SIGKILL)
