"""Finds calls that end the process: an abort, a segmentation fault or `sys.exit`.

One that came once and does not recur is a warning.

Why it hurts training: the trainer dies with the environment, or waits for ever on a worker that
is gone. An exit with status 0 even looks like success.

How to fix: end the episode, or raise an exception, where the code now exits. For a signal, look
at what the innermost frame passes to native code.
"""

from collections.abc import Iterator

from rlvet.core.episode import FaultKind
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("crash", Severity.ERROR, kinds=ENVIRONMENTS, fault=FaultKind.DIED)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.failed_calls(FaultKind.DIED)
