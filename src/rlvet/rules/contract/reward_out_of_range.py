"""Finds rewards outside the environment's own `reward_range`, where it declares one.

For a tool environment, a whole episode's score outside --reward-range is an error.

Why it hurts training: code that scales or clips by the declared range distorts these rewards.

How to fix: correct reward_range, or the term that exceeds it.
"""

from collections.abc import Iterator

import numpy as np

from rlvet.adapters.tools.base import ToolAdapter
from rlvet.core.episode import Ending
from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Severity
from rlvet.core.wording import show
from rlvet.rollout.features import reward_column
from rlvet.rollout.tool_session import score_of
from rlvet.rules.batch import Batch, Spot
from rlvet.rules.rule import episode_rule

_ROUNDING = 1e-6


@episode_rule("reward-out-of-range", Severity.WARNING, kinds=EVERY_KIND)
def check(batch: Batch) -> Iterator[Spot]:
    if isinstance(batch.adapter, ToolAdapter):
        yield from _scores_outside(batch, batch.adapter.options.reward_range)
        return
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


def _scores_outside(batch: Batch, limits: tuple[float, float] | None) -> Iterator[Spot]:
    for episode in batch.episodes if limits else ():
        assert limits
        score = score_of(episode)
        slack = _ROUNDING * (1 + abs(score))
        is_outside = score + slack < limits[0] or score - slack > limits[1]
        if is_outside and episode.ending is not Ending.CONTINUES:
            allowed = f"--reward-range {limits[0]:g},{limits[1]:g}"
            message = f"The score is {show(score)}, outside {allowed}."
            yield Spot(episode, episode.length, message, Severity.ERROR)
            return
