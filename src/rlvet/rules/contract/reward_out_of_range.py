"""Finds rewards outside the environment's own `reward_range`, where it declares one.

For a tool environment, a whole episode's score outside --reward-range is an error.

Why it hurts training: code that scales or clips by the declared range distorts these rewards.

How to fix: correct reward_range, or the term that exceeds it.
"""

from collections.abc import Iterator

import numpy as np

from rlvet.core.episode import Ending
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.core.wording import show
from rlvet.kinds.tools.session import score_of
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.columns import reward_column
from rlvet.rollout.rounding import is_last_digit
from rlvet.rules.rule import episode_rule

_ROUNDING = 1e-6  # Relative. A sum of many terms is out by more than its last digit.
_Worst = tuple[float, str] | None


@episode_rule("reward-out-of-range", Severity.WARNING, kinds=ENVIRONMENTS)
def check(batch: Batch) -> Iterator[FaultyStep]:
    if batch.adapter.score_range:
        yield from _scores_outside(batch, *batch.adapter.score_range)
    declared = batch.adapter.reward_range
    if not isinstance(declared, tuple | list) or len(declared) != 2:
        return
    if not all(isinstance(bound, int | float | np.number) for bound in declared):
        return
    rewards = reward_column(batch.column("rewards"))
    if rewards is None:
        return
    first, worst = _outside(rewards, *declared)
    for index in first:
        episode, step = batch.locate("rewards", index)
        message = f"the reward is {show(rewards[index])}, outside reward_range {show(declared)}"
        yield FaultyStep(episode, step, f"At step {step}, {message}.", worst=worst)


def _scores_outside(batch: Batch, low: float, high: float) -> Iterator[FaultyStep]:
    ended = [episode for episode in batch.episodes if episode.ending is not Ending.CONTINUES]
    scores = np.array(list(map(score_of, ended)), float)
    first, worst = _outside(scores, low, high)
    for index in first:
        message = f"The score is {show(scores[index])}, outside --reward-range {low:g},{high:g}."
        yield FaultyStep(ended[index], ended[index].length, message, Severity.ERROR, worst=worst)


def _outside(values: np.ndarray, low: float, high: float) -> tuple[list[int], _Worst]:
    """Return the index of the first that is out by more than rounding, if any, and the worst."""
    excess = np.maximum(low - values, values - high)
    is_rounding = is_last_digit(values, low, high) | is_last_digit(values, high, low)
    (indices,) = np.nonzero((excess > _ROUNDING * np.abs(values)) & ~is_rounding)
    if not indices.size:
        return [], None
    worst = indices[np.argmax(excess[indices])]
    return [int(indices[0])], (float(excess[worst]), f"The worst seen was {show(values[worst])}.")
