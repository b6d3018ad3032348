"""Finds rewards that are NaN or infinite.

Why it hurts training: one such reward spreads to the returns computed from it, then to the
gradient and the weights. The run fails later, far from the step that caused it.

How to fix: look for a division by zero, a logarithm of zero or an overflow in the reward, and
handle that case. Replacing the result with zero only hides the cause.
"""

from collections.abc import Iterator

import numpy as np

from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Severity
from rlvet.core.wording import show
from rlvet.rollout.features import reward_column
from rlvet.rules.batch import Batch, Spot
from rlvet.rules.rule import episode_rule


@episode_rule("non-finite-reward", Severity.ERROR, kinds=EVERY_KIND)
def check(batch: Batch) -> Iterator[Spot]:
    rewards = batch.column("rewards")
    if reward_column(rewards) is not None:
        return
    for index, reward in enumerate(rewards):
        is_float = isinstance(reward, float | np.floating | np.ndarray)
        if is_float and np.asarray(reward).dtype.kind == "f" and not np.isfinite(reward).all():
            episode, step = batch.locate("rewards", index)
            yield Spot(episode, step, f"At step {step}, the reward is {show(reward)}.")
            return
