"""`beta_thompson_sampling`: a Bernoulli bandit for each observation.

A reward above the middle of the range is a success. Each action's chance of one has the posterior
Beta(1 + successes, 1 + failures). Training plays the largest draw from those, and evaluation the
largest mean. Ties go to the last action.
"""

from typing import Any

import numpy as np

from rlvet.agents.compiled import draws
from rlvet.agents.compiled.jit import helper, kernel
from rlvet.agents.tabular.table import RewardRange, TableAgent

SUCCESSES, FAILURES = 0, 1


@helper
def pick(
    table: np.ndarray, row: int, allowed: np.ndarray, training: bool, stream: np.ndarray
) -> int:
    best, best_chance = 0, -1.0
    for column in range(len(allowed)):
        if allowed[column]:
            alpha = 1 + table[row, column, SUCCESSES]
            beta = 1 + table[row, column, FAILURES]
            if training:
                # X / (X + Y) follows the Beta distribution when X and Y are Gamma draws.
                alpha, beta = draws.gamma(stream, alpha), draws.gamma(stream, beta)
            chance = alpha / (alpha + beta)
            if chance >= best_chance:
                best, best_chance = column, chance
    return best


@kernel("void(f8[:, :, ::1], i8, i8, b1)")
def _count(table: np.ndarray, row: int, column: int, success: bool) -> None:
    table[row, column, SUCCESSES if success else FAILURES] += 1


class ThompsonAgent(TableAgent):
    name = "beta_thompson_sampling"
    _pick = kernel("i8(f8[:, :, ::1], i8, b1[::1], b1, u8[::1])")(pick)

    def __init__(self, env: Any, seed: int, gamma: float | None) -> None:
        super().__init__(env, seed, gamma)
        self._range = RewardRange(env)

    def _update(self, row: int, column: int, reward: float, terminated: bool) -> None:
        self._range.include(reward)
        _count(self._table, row, column, reward > (self._range.low + self._range.high) / 2)
