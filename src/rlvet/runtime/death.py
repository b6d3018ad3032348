"""Works out, from what a worker left behind, what it was doing when it died."""

import re
import signal
import traceback
from dataclasses import dataclass

from rlvet.core.episode import Fault, FaultKind
from rlvet.core.errors import UsageError, format_frames
from rlvet.core.reproducer import Script
from rlvet.rollout.crash_log import UserCall

_FRAME = re.compile(r'^\s+File "(.*)", line (\d+) in (.*)$', re.MULTILINE)


@dataclass
class WorkerDied(Exception):
    """The worker is gone: it ended, or was ended for hanging or for its size."""

    fault: Fault
    call: UserCall
    what: str  # What the call did, such as "ended the process, with exit status 7".
    history: tuple[Script, ...]  # What its instance had played, the fatal episode last.
    output: str
    steps: int  # In the worker's whole life.
    waited: float = 0.0  # Seconds spent making sure that it had hung.
    gradual: bool = False  # Its memory grew over many steps, and not within one.


class TaskOverran(Exception):
    """The worker was ended because the task ran far past its time."""


class WorkerLost(UsageError):
    """A cluster could not keep a worker, for no reason that shows in the environment."""


def fault_of(
    kind: FaultKind, what: str, call: UserCall, history: list[Script], stacks: str
) -> Fault:
    """`what` completes a sentence whose subject is the call."""
    step = len(history[-1].actions) if history and call is not UserCall.RESET else 0
    frames = [
        traceback.FrameSummary(file, int(line), name)
        for file, line, name in reversed(_FRAME.findall(stacks))
    ]
    where = f"At step {step}, " if call is UserCall.STEP else ""
    return Fault(kind, f"{where}{call.label} {what}.", step, format_frames(frames))


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"ended the process, with exit status {status}"
    try:
        return f"killed the process, with {signal.Signals(-status).name}"
    except ValueError:
        return f"killed the process, with signal {-status}"
