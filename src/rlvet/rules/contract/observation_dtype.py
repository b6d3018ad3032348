"""Finds observations whose dtype is not that of the observation space.

A dtype that the declared one holds without loss is a note.

Why it hurts training: the observation is not in its space. Some trainers fail on it, and others
cast it, which can wrap or round the values.

How to fix: convert the observation with .astype() just before returning it, or declare the dtype
that it has.
"""

from collections.abc import Iterator

from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.membership import MismatchKind
from rlvet.rules.rule import episode_rule


@episode_rule("observation-dtype", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.faulty_observations(MismatchKind.DTYPE)
