"""Finds rewards outside the environment's own `reward_range`, where it declares one.

Why it hurts training: code that scales or clips by the declared range distorts these rewards.

How to fix: correct reward_range, or the term that exceeds it.
"""

from collections.abc import Iterator

import numpy as np

from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Severity
from rlvet.core.wording import show
from rlvet.rollout.features import reward_column
from rlvet.rules.batch import Batch, Spot
from rlvet.rules.rule import episode_rule

_ROUNDING = 1e-6


@episode_rule("reward-out-of-range", Severity.WARNING, kinds=EVERY_KIND)
def check(batch: Batch) -> Iterator[Spot]:
    # A wrapper may rescale the reward, so only the outermost layer's word counts.
    declared = getattr(batch.adapter.env, "reward_range", None)
    if not isinstance(declared, tuple | list) or len(declared) != 2:
        return
    if not all(isinstance(bound, int | float | np.number) for bound in declared):
        return
    rewards = reward_column(batch.column("rewards"))
    if rewards is None:
        return
    slack = _ROUNDING * (1 + np.abs(rewards))
    for index in np.flatnonzero((rewards + slack < declared[0]) | (rewards - slack > declared[1]))[
        :1
    ]:
        episode, step = batch.locate("rewards", int(index))
        message = f"the reward is {show(rewards[index])}, outside reward_range {show(declared)}"
        yield Spot(episode, step, f"At step {step}, {message}.")
