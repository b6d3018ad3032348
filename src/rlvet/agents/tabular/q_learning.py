"""`tabular_q_learning`: epsilon-greedy Q-learning.

After a step, Q(s, a) moves towards r + gamma * V, where V is the largest Q among the actions
allowed next, or 0 after termination. Truncation keeps V.
"""

import math
from typing import Any

import numpy as np

from rlvet.agents.compiled import draws
from rlvet.agents.compiled.jit import helper, kernel
from rlvet.agents.tabular.table import TableAgent
from rlvet.core.masks import MASK_KEY

EXPLORATION = 0.2
# The n-th update has step size n ** -STEP_DECAY. Plain averaging (an exponent of 1) never forgets
# its early targets: its error falls only as n ** (gamma - 1).
STEP_DECAY = 0.6
VALUE, UPDATES = 0, 1


@helper
def pick(
    table: np.ndarray, row: int, allowed: np.ndarray, training: bool, stream: np.ndarray
) -> int:
    exploring = training and draws.uniform(stream) < EXPLORATION
    best, best_value, ties = 0, -math.inf, 0
    for column in range(len(allowed)):
        if allowed[column]:
            value = 0.0 if exploring else table[row, column, VALUE]
            if value > best_value:
                best, best_value, ties = column, value, 1
            elif training and value == best_value:
                # Always taking the first would pin the agent to a wall until it meets a reward.
                ties += 1
                if draws.uniform(stream) * ties < 1:
                    best = column
    return best


@kernel("void(f8[:, :, ::1], i8, i8, f8, f8, i8, b1[::1])")
def _back_up(
    table: np.ndarray,
    row: int,
    column: int,
    reward: float,
    discount: float,
    next_row: int,
    next_allowed: np.ndarray,
) -> None:
    future = -math.inf
    for option in range(len(next_allowed)):
        if next_allowed[option] and table[next_row, option, VALUE] > future:
            future = table[next_row, option, VALUE]
    table[row, column, UPDATES] += 1
    error = reward + discount * future - table[row, column, VALUE]
    table[row, column, VALUE] += error * table[row, column, UPDATES] ** -STEP_DECAY


class QLearningAgent(TableAgent):
    name = "tabular_q_learning"
    _pick = kernel("i8(f8[:, :, ::1], i8, b1[::1], b1, u8[::1])")(pick)

    def value(self, observation: Any) -> float:
        row = self._table[self._rows.find(observation)]
        allowed = self._columns.allowed(
            observation.get(MASK_KEY) if isinstance(observation, dict) else None
        )
        # An action that a mask has always ruled out still holds its starting 0, which is no value.
        tried = allowed & (row[:, UPDATES] > 0)
        return float(row[tried, VALUE].max()) if tried.any() else 0.0

    def _update(self, row: int, column: int, reward: float, terminated: bool) -> None:
        discount = 0.0 if terminated else self.gamma
        _back_up(self._table, row, column, reward, discount, self._row, self._allowed)
