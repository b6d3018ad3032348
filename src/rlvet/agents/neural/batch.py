"""The steps collected since the last update, and their advantages."""

import numpy as np

from rlvet.agents.compiled.jit import kernel

# What a row holds. An episode is a run of rows that closes with a LAST.
STEP = 0  # An observation and the step taken from it. The next row is where that led.
TERMINAL = 1  # The same, but the episode terminated, so the next row is worth nothing.
LAST = 2  # An observation from which no step was taken.


class RolloutBuffer:
    def __init__(self, steps: int, features: int, options: int, action_size: int) -> None:
        capacity = 2 * steps + 2  # One-step episodes take two rows each.
        self.features = np.zeros((capacity, features), np.float32)
        self.allowed = np.ones((capacity, options), np.float32)
        self.actions = np.zeros((capacity, action_size), np.float32)
        self.rewards = np.zeros(capacity)
        self.kinds = np.full(capacity, LAST, np.int8)
        self.row = 0  # Where the latest observation is.
        self.steps = 0

    def begin_episode(self, features: np.ndarray) -> None:
        if self.row and self.kinds[self.row - 1] != LAST:
            self.row += 1
        self.features[self.row] = features

    def add_step(self, reward: float, next_features: np.ndarray, terminated: bool) -> None:
        row = self.row
        self.rewards[row] = reward
        self.kinds[row] = TERMINAL if terminated else STEP
        self.features[row + 1] = next_features
        self.row = row + 1
        self.steps += 1

    def restart(self) -> None:
        """Drop everything but the latest observation."""
        self.features[0] = self.features[self.row]
        self.kinds[:] = LAST
        self.allowed[: self.row + 1] = 1
        self.row = self.steps = 0

    def runs(self, longest: int) -> np.ndarray:
        """Cut the steps into rows of (start, stop) that each lie within one episode."""
        kinds = self.kinds[: self.row + 1]
        rows = np.arange(kinds.size)
        is_step = kinds != LAST
        episode_starts = np.maximum.accumulate(np.where(is_step, 0, rows + 1))
        starts = rows[is_step & ((rows - episode_starts) % longest == 0)]
        ends = rows[~is_step]
        stops = np.minimum(starts + longest, ends[np.searchsorted(ends, starts)])
        return np.stack([starts, stops], axis=1).astype(np.int64)

    def advantages(self, values: np.ndarray, gamma: float, decay: float) -> np.ndarray:
        """Return the generalised advantage estimate of each row, and 0 for a LAST.

        A[t] = r[t] + gamma * (V[t + 1] + decay * A[t + 1]) - V[t], without the middle term
        after termination. `values` holds V for rows 0 to `row`.
        """
        result = np.zeros(self.row + 1)
        values = np.ascontiguousarray(values, np.float64)
        _estimate(self.kinds, self.rewards, values, gamma, decay, result)
        return result


@kernel("void(i1[::1], f8[::1], f8[::1], f8, f8, f8[::1])")
def _estimate(
    kinds: np.ndarray,
    rewards: np.ndarray,
    values: np.ndarray,
    gamma: float,
    decay: float,
    advantages: np.ndarray,
) -> None:
    for row in range(len(advantages) - 2, -1, -1):
        if kinds[row] != LAST:
            future = values[row + 1] + decay * advantages[row + 1] if kinds[row] == STEP else 0.0
            advantages[row] = rewards[row] + gamma * future - values[row]
