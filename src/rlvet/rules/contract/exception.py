"""Finds calls to `reset` or `step` that raise on a legal action.

Every action tried is in the action space, and allowed by the action mask if there is one.

Why it hurts training: the run stops at the first such step, which may come hours in.

How to fix: handle this case in the code shown. If the action is not meant to be possible there,
ignore it or mask it.
"""

from collections.abc import Iterator

from rlvet.core.episode import FaultKind
from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Severity
from rlvet.rules.batch import Batch, Spot
from rlvet.rules.rule import episode_rule


@episode_rule("exception", Severity.ERROR, kinds=EVERY_KIND, fault=FaultKind.RAISED)
def check(batch: Batch) -> Iterator[Spot]:
    return batch.fault_spots(FaultKind.RAISED)
