"""What the probes of a policy share: a choice between an action that pays 1 and one that pays -1.

With Box actions those are the two ends of [-1, 1]. A choice's score is its mean reward.
"""

from collections.abc import Callable
from functools import partial

# A stochastic policy with a strong entropy bonus still clears this, and 200 fair coins do not.
CLEAR = 0.25


def pays_for(side: int) -> Callable[[float], float]:
    return partial(_reward, side)


def _reward(side: int, action: float) -> float:
    return side * max(-1.0, min(1.0, action))
