"""Finds the terms of the reward among the numbers in `info`, by checking that they add up to it.

A step's reward must be a weighted sum of some of those numbers, and perhaps a constant. Names only
choose between numbers that would serve equally, such as a speed and the pay for that speed.
"""

import math
import re
from collections.abc import Iterable
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from rlvet.rollout.columns import MOST_KEYS

if TYPE_CHECKING:
    from rlvet.search.with_spaces.player import SpaceRollout

EACH_STEP = "(each step)"  # The constant.
_STEPS_KEPT, _STEPS_AN_EPISODE, _EPISODES_KEPT = 2000, 24, 2000
_ROUNDING = 1e-5  # Of the largest reward. Single precision stays well inside it.
_SOUNDS_LIKE_PAY = re.compile("rew|bonus|cost|penalt", re.IGNORECASE)

Numbers = dict[str, float]


class TermFinder:
    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        self._steps: list[tuple[float, Numbers]] = []
        # Means of whole episodes, so that a term which few steps pay is not missed.
        self._episodes: list[tuple[float, Numbers]] = []
        self.is_hopeless = False

    def add(self, steps: list[tuple[float, Numbers]]) -> Numbers:
        """Take an episode's rewards and numbers. Return each number's discounted sum."""
        sums, earned, weight = {EACH_STEP: 0.0}, 0.0, 1.0
        for reward, numbers in steps:
            numbers[EACH_STEP] = 1.0
            for key, value in numbers.items():
                sums[key] = sums.get(key, 0.0) + weight * value
            earned += weight * reward
            weight *= self._gamma
        if len(self._steps) < _STEPS_KEPT:
            self._steps += steps[:: -math.ceil(len(steps) / _STEPS_AN_EPISODE)]
        if len(self._episodes) < _EPISODES_KEPT:
            size = sums[EACH_STEP]
            self._episodes.append((earned / size, {k: total / size for k, total in sums.items()}))
        if len(self._episodes) in (1, 4, 16):  # More steps cannot mend a sum that has failed.
            rewards, columns = self._columns()
            self.is_hopeless = _fit(rewards, columns) is None
        return sums

    def weights(self) -> Numbers:
        """Return each term with its weight, or nothing if the reward is no sum of several."""
        if self.is_hopeless or not self._episodes:
            return {}
        rewards, columns = self._columns()
        # A number that is the whole reward, perhaps scaled, would explain it and tell nothing.
        columns = {k: v for k, v in columns.items() if _fit(rewards, {k: v}) is None}
        if (weights := _fit(rewards, columns)) is None:
            return {}
        for key in sorted(
            columns, key=lambda k: (bool(_SOUNDS_LIKE_PAY.search(k)), k == EACH_STEP)
        ):
            fewer = {name: columns[name] for name in weights if name != key}
            weights = _fit(rewards, fewer) or weights
        # Any numbers can be weighted to fit as many kinds of step as there are numbers.
        kinds = {tuple(numbers.get(key, 0.0) for key in weights) for _, numbers in self._steps}
        is_plain_sum = all(math.isclose(abs(each), 1, rel_tol=1e-3) for each in weights.values())
        return weights if len(weights) > 1 and (is_plain_sum or len(kinds) > len(weights)) else {}

    def _columns(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rows = self._steps + self._episodes
        keys = list(dict.fromkeys(key for _, means in self._episodes for key in means))
        columns = {k: np.array([row.get(k, 0.0) for _, row in rows]) for k in keys[:MOST_KEYS]}
        return np.array([reward for reward, _ in rows]), columns


def pay_by_term(weights: Numbers, rollouts: Iterable["SpaceRollout"]) -> Numbers:
    """Return the mean return from each term, or nothing if no episode's numbers were noted."""
    sums = [rollout.sums for rollout in rollouts if rollout.sums]
    if not sums:
        return {}
    return {key: weight * fmean(s.get(key, 0.0) for s in sums) for key, weight in weights.items()}


def _fit(rewards: np.ndarray, columns: dict[str, np.ndarray]) -> Numbers | None:
    """Return the weights with which the columns add up to the rewards, if there are any."""
    if not (sizes := {k: size for k, v in columns.items() if (size := float(np.abs(v).max()))}):
        return None
    table = np.column_stack([columns[key] / size for key, size in sizes.items()])
    solution = np.linalg.lstsq(table, rewards, rcond=None)[0]
    if np.abs(table @ solution - rewards).max() > _ROUNDING * np.abs(rewards).max():
        return None
    return {key: float(each) / sizes[key] for key, each in zip(sizes, solution, strict=True)}
