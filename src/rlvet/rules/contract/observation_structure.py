"""Finds observations whose type, keys or shape are not those of the observation space.

A list that holds the right numbers, in place of an array or a tuple, is a warning.

Why it hurts training: buffers and networks are built from the space, so they reject the value
or silently broadcast it.

How to fix: build the observation in one place for reset() and step(), and declare the space that
it really has.
"""

from collections.abc import Iterator

from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.membership import MismatchKind
from rlvet.rules.rule import episode_rule


@episode_rule("observation-structure", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.faulty_observations(MismatchKind.STRUCTURE)
