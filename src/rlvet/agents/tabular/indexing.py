"""Numbers the observations and actions of finite spaces, as the rows and columns of a table."""

import hashlib
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.agents.actions import DiscreteActions
from rlvet.agents.base import UnsupportedSpace
from rlvet.agents.joint_actions import read_actions
from rlvet.agents.observations import describe, entry, numbers
from rlvet.rollout.columns import leaves
from rlvet.rollout.masks import CHOICE_SPACES

MAX_ACTIONS = 4096
MAX_OBSERVATION_ENTRIES = 1024
SHARED_ROW = 0


class ObservationIndex:
    """Gives observations a row each as they are met. Those left without one share row 0."""

    def __init__(self, space: Any, limit: int, agent_name: str) -> None:
        self._leaves = []
        for path, leaf in leaves(space):
            if not _is_finite(leaf):
                raise UnsupportedSpace(
                    f"{agent_name} keeps a table, so it needs finitely many observations, "
                    f"but {describe(path, leaf)}."
                )
            self._leaves.append((path, math.prod(leaf.shape)))
        entries = sum(size for _, size in self._leaves)
        if entries > MAX_OBSERVATION_ENTRIES:
            raise UnsupportedSpace(
                f"{agent_name} keeps a table, so it takes observations of at most "
                f"{MAX_OBSERVATION_ENTRIES:,} entries, but these have {entries:,}."
            )
        self._discrete = isinstance(space, spaces.Discrete)
        self.count = min(limit, int(space.n) + 1) if self._discrete else limit
        self.known: dict[Hashable, int] = {}
        # Observations of these types are their own keys.
        self.plain_types = frozenset({int, np.int64} if self._discrete else ())

    def find(self, observation: Any) -> int:
        key = observation if type(observation) in self.plain_types else self._key(observation)
        return self.known.get(key, SHARED_ROW)

    def find_or_add(self, observation: Any) -> int:
        key = observation if type(observation) in self.plain_types else self._key(observation)
        row = self.known.get(key, SHARED_ROW)
        if row == SHARED_ROW and key is not None and len(self.known) + 1 < self.count:
            row = self.known[key] = len(self.known) + 1
        return row

    def _key(self, observation: Any) -> Hashable:
        if self._discrete:
            number = numbers(observation, 1).item()
            return number if math.isfinite(number) else None
        # A digest keeps the memory per row the same however large the observation is.
        digest = hashlib.blake2b(digest_size=16)
        for path, size in self._leaves:
            digest.update(numbers(entry(observation, path), size).astype(np.float64).data)
        return digest.digest()


class ActionIndex:
    """Gives each combination of choices in an action space a column."""

    def __init__(self, space: Any, agent_name: str) -> None:
        choices = read_actions(space)
        if not isinstance(choices, DiscreteActions):
            raise UnsupportedSpace(
                f"{agent_name} keeps a table, so it needs Discrete, MultiDiscrete or "
                f"MultiBinary actions, or a Dict of them, not {space}."
            )
        self._choices = choices
        sizes = self._choices.sizes.tolist()
        self.count: int = math.prod(sizes)
        if self.count > MAX_ACTIONS:
            raise UnsupportedSpace(
                f"{agent_name} keeps a table, so it takes at most {MAX_ACTIONS:,} different "
                f"actions, but {space} has more."
            )
        strides = self.count // np.cumprod(self._choices.sizes)
        self._combinations = np.arange(self.count)[:, None] // strides % self._choices.sizes
        self._options = self._combinations + self._choices.offsets
        self.listed = self._choices.listed()
        self.everything = np.ones(self.count, np.bool_)

    def action(self, column: int) -> Any:
        if self.listed:
            return self.listed[column]
        return self._choices.member(self._combinations[column])

    def allowed(self, mask: Any) -> np.ndarray:
        """Return a flag for each column, of which at least one is set."""
        flags = None if mask is None else self._choices.allowed(mask)
        if flags is None:
            return self.everything
        return flags if self._choices.single else np.all(flags[self._options], axis=1)


def _is_finite(space: Any) -> bool:
    if isinstance(space, spaces.Box):
        return np.dtype(space.dtype).kind != "f" or bool(np.all(space.low == space.high))
    return isinstance(space, CHOICE_SPACES)
