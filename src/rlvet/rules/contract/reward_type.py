"""Finds rewards that are not a single number.

A value that converts to one float, such as a bool or an array with no axes, is a warning. In a tool
environment it goes by TRL, which takes None or a tensor of one entry, and stops on any array.

Why it hurts training: a reward with an axis adds one to every batch, which then broadcasts
against the values without an error. Anything else fails when it is summed.

How to fix: return float(reward), after summing or indexing any array that it came from.
"""

from collections.abc import Iterator

import numpy as np

from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.core.wording import show, type_name
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


def _is_number(kind: type) -> bool:
    return issubclass(kind, int | float | np.integer | np.floating) and kind is not bool


@episode_rule("reward-type", Severity.ERROR, kinds=ENVIRONMENTS)
def check(batch: Batch) -> Iterator[FaultyStep]:
    for episode, step, reward in batch.of_odd_type("rewards", _is_number):
        shape = f" of shape {tuple(reward.shape)}" if hasattr(reward, "shape") else ""
        what = "None" if reward is None else f"{type_name(reward)}{shape}, {show(reward)},"
        severity = Severity.WARNING if batch.adapter.trainer_accepts(reward) else Severity.ERROR
        yield FaultyStep(
            episode, step, f"At step {step}, the reward is {what} and not a float.", severity
        )
