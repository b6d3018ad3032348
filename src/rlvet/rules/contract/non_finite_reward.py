"""Finds rewards that are NaN or infinite.

TRL leaves a score of NaN out of its sum, as it does None, so there NaN is a warning. An OpenEnv
server sends NaN, infinity and no reward alike as null, so after a null the rule is inconclusive.

Why it hurts training: one such reward spreads to the returns computed from it, then to the
gradient and the weights. The run fails later, far from the step that caused it.

How to fix: look for a division by zero, a logarithm of zero or an overflow in the reward, and
handle that case. Replacing the result with zero only hides the cause.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet.adapters.tools.openenv_env import NullReward
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.core.wording import show
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.columns import reward_column
from rlvet.rules.rule import Undecided, episode_rule

_LEFT_OUT = " TRL leaves it out of the sum, as it does None."


@episode_rule("non-finite-reward", Severity.ERROR, kinds=ENVIRONMENTS)
def check(batch: Batch) -> Iterator[FaultyStep]:
    rewards = batch.column("rewards")
    if reward_column(rewards) is None:
        yield from _first_of_each_severity(batch, rewards)
    if NullReward in set(map(type, rewards)):
        raise Undecided(
            "The server sent a reward of null, which may be no reward, NaN or infinity. To tell, "
            "audit its Environment class, or have every step give a number."
        )


def _first_of_each_severity(batch: Batch, rewards: list[Any]) -> Iterator[FaultyStep]:
    reported = set()
    for index, reward in enumerate(rewards):
        if np.isfinite(values := _floats_in(reward)).all():
            continue
        is_left_out = batch.adapter.trainer_skips_nan and bool(np.isnan(values).all())
        if is_left_out not in reported:
            reported.add(is_left_out)
            episode, step = batch.locate("rewards", index)
            message = f"At step {step}, the reward is {show(getattr(reward, 'entries', reward))}."
            if is_left_out:
                yield FaultyStep(episode, step, message + _LEFT_OUT, Severity.WARNING)
            else:
                yield FaultyStep(episode, step, message)


def _floats_in(reward: Any) -> np.ndarray:
    """Return an empty array for what holds none, which is for reward-type to judge."""
    try:
        values = np.asarray(reward)
    except Exception:  # Each library's tensors refuse conversion in their own way.
        return np.empty(0)
    return values if values.dtype.kind == "f" else np.empty(0)
