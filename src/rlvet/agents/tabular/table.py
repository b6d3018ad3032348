"""What the table agents share: a table of bounded size, an actor, and the range of rewards."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from rlvet.agents.base import REWARD_LIMIT, Actor, Agent, declared
from rlvet.agents.compiled.draws import new_stream
from rlvet.agents.tabular.indexing import SHARED_ROW, ActionIndex, ObservationIndex
from rlvet.core.masks import MASK_KEY

MAX_ROWS = 100_000
MAX_CELLS = 2_000_000  # 32 MB, at two doubles a cell.


class TableAgent(Agent):
    """Learns after every step, in a table indexed by row, column and one of two statistics."""

    # A kernel of (table, row, allowed columns, training, extra) that returns a column.
    _pick: ClassVar[Any]

    def __init__(self, env: Any, seed: int, gamma: float | None) -> None:
        super().__init__(env, seed, gamma)
        self._columns = ActionIndex(env.action_space, self.name)
        limit = min(MAX_ROWS, MAX_CELLS // self._columns.count)
        self._rows = ObservationIndex(env.observation_space, limit, self.name)
        # Every statistic starts at 0, so the system commits memory only for the rows in use.
        self._table = np.zeros((self._rows.count, self._columns.count, 2))
        self._own_extra = self._extra(self._rng)
        self._row, self._column = SHARED_ROW, 0
        self._allowed = self._columns.everything

    def _extra(self, rng: np.random.Generator) -> np.ndarray:
        """Return the last argument of `_pick`, which for most agents is a random stream."""
        return new_stream(rng)

    @abstractmethod
    def _update(self, row: int, column: int, reward: float, terminated: bool) -> None:
        """Learn from one step. `_row` and `_allowed` already describe where it led."""

    def _actor(self, training: bool, rng: np.random.Generator) -> Actor:
        return _TableActor(self, training, self._extra(rng))

    def _begin(self, observation: Any, mask: Any) -> None:
        self._row = self._rows.find_or_add(observation)
        self._allowed = self._columns.allowed(mask)

    def _choose(self) -> Any:
        self._column = self._pick(self._table, self._row, self._allowed, True, self._own_extra)
        return self._columns.action(self._column)

    def _observe(self, reward: float, observation: Any, mask: Any, terminated: bool) -> None:
        row = self._row
        if not terminated:
            self._begin(observation, mask)
        self._update(row, self._column, reward, terminated)


class _TableActor(Actor):
    def __init__(self, agent: TableAgent, training: bool, extra: np.ndarray) -> None:
        self._agent, self._training, self._extra = agent, training, extra

    def act(self, observation: Any, mask: Any = None) -> Any:
        # Each Python call would add a fifth to the cost, so the commonest case makes none.
        agent = self._agent
        rows, columns = agent._rows, agent._columns
        if type(observation) in rows.plain_types:
            row = rows.known.get(observation, SHARED_ROW)
        else:
            row = rows.find(observation)
            if mask is None and isinstance(observation, dict):
                mask = observation.get(MASK_KEY)
        allowed = columns.everything if mask is None else columns.allowed(mask)
        column = agent._pick(agent._table, row, allowed, self._training, self._extra)
        return columns.listed[column] if columns.listed else columns.action(column)


class RewardRange:
    """The finite ends of the declared `reward_range`, widened to hold every reward seen."""

    def __init__(self, env: Any) -> None:
        self.low, self.high = math.inf, -math.inf
        self.ends = np.array([self.low, self.high])  # The same, for kernels.
        try:
            ends = [float(end) for end in declared(env, "reward_range")]
        except (TypeError, ValueError):
            ends = []
        for end in ends:
            if abs(end) <= REWARD_LIMIT:
                self.include(end)

    def include(self, reward: float) -> None:
        if reward < self.low:
            self.low = self.ends[0] = reward
        if reward > self.high:
            self.high = self.ends[1] = reward
