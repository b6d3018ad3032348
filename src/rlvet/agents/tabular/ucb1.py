"""`ucb1`: an upper-confidence bandit for each observation.

Rewards are scaled to [0, 1], and each action starts with two imagined tries that paid 0.5.
Training plays the largest mean + c * sqrt(2 ln N / n), where n counts the action's tries and N
those of all actions. Evaluation plays the most tried action. Ties go to the last.
"""

import math
from typing import Any

import numpy as np

from rlvet.agents.compiled.jit import helper, kernel
from rlvet.agents.tabular.table import RewardRange, TableAgent

EXPLORATION = 0.2
PRIOR_TRIES = 2
TRIES, MEAN_REWARD = 0, 1


@helper
def pick(table: np.ndarray, row: int, allowed: np.ndarray, training: bool, ends: np.ndarray) -> int:
    low, high = ends[0], ends[1]
    log_all_tries = 0.0
    if training:
        all_tries = 0.0
        for column in range(len(allowed)):
            all_tries += table[row, column, TRIES] + PRIOR_TRIES
        log_all_tries = math.log(all_tries)
    best, best_score = 0, -1.0
    for column in range(len(allowed)):
        if allowed[column]:
            score = tries = table[row, column, TRIES]
            if training:
                # Scaled here, not when stored, because an estimated range may widen later.
                known = high > low and tries > 0
                scaled = (table[row, column, MEAN_REWARD] - low) / (high - low) if known else 0.5
                count = tries + PRIOR_TRIES
                mean = (tries * scaled + PRIOR_TRIES * 0.5) / count
                score = mean + EXPLORATION * math.sqrt(2 * log_all_tries / count)
            if score >= best_score:
                best, best_score = column, score
    return best


@kernel("void(f8[:, :, ::1], i8, i8, f8)")
def _average(table: np.ndarray, row: int, column: int, reward: float) -> None:
    table[row, column, TRIES] += 1
    error = reward - table[row, column, MEAN_REWARD]
    table[row, column, MEAN_REWARD] += error / table[row, column, TRIES]


class Ucb1Agent(TableAgent):
    name = "ucb1"
    _pick = kernel("i8(f8[:, :, ::1], i8, b1[::1], b1, f8[::1])")(pick)

    def __init__(self, env: Any, seed: int, gamma: float | None) -> None:
        self._range = RewardRange(env)
        super().__init__(env, seed, gamma)

    def _extra(self, rng: np.random.Generator) -> np.ndarray:
        return self._range.ends

    def _update(self, row: int, column: int, reward: float, terminated: bool) -> None:
        self._range.include(reward)
        _average(self._table, row, column, reward)
