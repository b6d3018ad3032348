"""Finds observations that hold NaN or infinity.

Why it hurts training: one such value spreads through the network to the weights and to any
running normaliser. The run fails later, far from the step that caused it.

How to fix: look for a division by zero, a root or logarithm out of range, or physics that
diverges. Use a finite number for "nothing in range".
"""

from collections.abc import Iterator

from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.membership import MismatchKind
from rlvet.rules.rule import episode_rule


@episode_rule("non-finite-observation", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.faulty_observations(MismatchKind.NON_FINITE)
