"""A copy of a policy that has no memory.

Where the observation is the whole state, choosing each action as often as a policy chose it at that
observation visits the same states, and so earns the same. If the copy fails, memory was needed.
"""

from typing import Any

import numpy as np

from rlvet.rollout.columns import Features


class MemorylessCopy:
    """Plays and records the original until `take_over`, and then imitates the nearest record."""

    def __init__(self, original: Any, features: Features, seed: int) -> None:
        self._original, self._features = original, features
        self._rng = np.random.default_rng(seed)
        self._rows: list[np.ndarray] = []
        self._actions: list[Any] = []
        self._table: np.ndarray | None = None
        self._spread = np.ones(0)

    def take_over(self) -> None:
        table = np.array(self._rows)
        self._spread = table.std(axis=0) + 1e-9
        self._table = table / self._spread

    def reset(self) -> None:
        self._original.reset()

    def act(self, observation: Any, mask: Any = None) -> Any:
        table = self._features.table([observation])
        row = np.zeros(len(self._features.names)) if table is None else table[0]
        if self._table is None:
            self._rows.append(row)
            self._actions.append(self._original.act(observation, mask))
            return self._actions[-1]
        distances = np.abs(self._table - row / self._spread).sum(axis=1)
        return self._actions[self._rng.choice(np.flatnonzero(distances == distances.min()))]
