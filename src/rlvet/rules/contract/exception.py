"""Finds calls to `reset` or `step` that raise on a legal action.

Every action tried is in the action space, and allowed by the action mask if there is one. Under
a mask that rlvet cannot read, it is a warning. So it is if it came once and does not recur.

Why it hurts training: the run stops at the first such step, which may come hours in.

How to fix: handle this case in the code shown. If the action is not meant to be possible there,
ignore it or mask it.
"""

from collections.abc import Iterator
from dataclasses import replace

from rlvet.core.episode import FaultKind
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("exception", Severity.ERROR, kinds=ENVIRONMENTS, fault=FaultKind.RAISED)
def check(batch: Batch) -> Iterator[FaultyStep]:
    for faulty_step in batch.failed_calls(FaultKind.RAISED):
        if batch.has_unreadable_mask(faulty_step.episode, faulty_step.step):
            message = f"{faulty_step.message} (The action may be masked: see invalid-mask.)"
            faulty_step = replace(faulty_step, severity=Severity.WARNING, message=message)
        yield faulty_step
