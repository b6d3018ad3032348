"""Finds calls to `reset` or `step` that return the wrong number of values.

Why it hurts training: trainers and wrappers unpack the result, and fail on it.

How to fix: on every path, return (observation, info) from reset() and (observation, reward,
terminated, truncated, info) from step().
"""

from collections.abc import Iterator

from rlvet.core.episode import FaultKind
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("malformed-return", Severity.ERROR, kinds=ENVIRONMENTS, fault=FaultKind.MALFORMED)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.failed_calls(FaultKind.MALFORMED)
