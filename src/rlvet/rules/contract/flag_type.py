"""Finds `terminated` and `truncated` flags that are not booleans.

One with no truth value, such as an array of several flags, is an error. Any other stand-in, such as
0, 1 or None, is a warning.

Why it hurts training: vector environments stop at an array of flags. Trainers negate and multiply
the others, and `~1` is -2, so value targets go wrong without an error.

How to fix: return bool(terminated) and bool(truncated).
"""

from collections.abc import Iterator

import numpy as np

from rlvet.core.violation import Severity
from rlvet.core.wording import show, type_name
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("flag-type", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    for name, column in (("terminated", "terminations"), ("truncated", "truncations")):
        for episode, step, flag in batch.of_odd_type(column, lambda kind: kind in (bool, np.bool_)):
            what = "None" if flag is None else f"{type_name(flag)}, {show(flag)},"
            message = f"At step {step}, {name} is {what} and not a bool."
            yield FaultyStep(episode, step, message, Severity.WARNING if _has_truth(flag) else None)


def _has_truth(flag: object) -> bool:
    try:
        bool(flag)
    except (ValueError, RuntimeError):  # As NumPy and PyTorch refuse.
        return False
    return True
