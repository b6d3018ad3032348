"""Finds calls that do not return within `--step-timeout`.

Imports, constructors and the first calls on an instance get far longer, since they may boot a
simulator or compile something. A hang that does not recur is a warning.

Why it hurts training: the run stalls without an error, and holds its machine until someone looks.

How to fix: bound the loop or the wait in the code shown. If the call is only slow, raise
--step-timeout.
"""

from collections.abc import Iterator

from rlvet.core.episode import FaultKind
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("hang", Severity.ERROR, kinds=ENVIRONMENTS, fault=FaultKind.HUNG)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.failed_calls(FaultKind.HUNG)
