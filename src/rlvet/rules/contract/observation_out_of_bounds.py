"""Finds observations outside the bounds of the observation space.

An excess in the last digit of a float is a note.

Why it hurts training: wrappers and trainers scale, clip and one-hot encode by the declared
bounds, so such a value is distorted or fails an index.

How to fix: widen the bounds to what can really occur, the last step included, or clip the value.
"""

from collections.abc import Iterator

from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.membership import MismatchKind
from rlvet.rules.rule import episode_rule


@episode_rule("observation-out-of-bounds", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.faulty_observations(MismatchKind.BOUNDS)
