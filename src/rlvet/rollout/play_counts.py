"""Counts what episodes show as they stream past, for the profile.

Only counts and extremes are kept. They come out the same in whatever order, and in whichever
workers, the episodes were played.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.core.episode import Ending
from rlvet.core.events import Event
from rlvet.core.profile import (
    Distribution,
    EndedEpisodes,
    EntryRange,
    InfoEntry,
    NamedDistribution,
    Profile,
)
from rlvet.rollout.batch import Batch
from rlvet.rollout.columns import Features, flattened, is_scalar
from rlvet.rollout.value_counts import ValueCounts

_FEW_ACTIONS, _MOST_INFO_ENTRIES = 20, 200
_NO_BOUND = 1e38  # Authors write float32's largest value for none.
_ANY_ACTION = np.iinfo(int).min


@dataclass(frozen=True)
class _ObservationRanges:
    """Of the agents whose observations have the same entries and bounds."""

    agent: str  # The first of them.
    names: list[str]
    bounds: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def widened(self, low: np.ndarray, high: np.ndarray) -> "_ObservationRanges":
        return replace(self, low=np.minimum(self.low, low), high=np.maximum(self.high, high))


@dataclass
class PlayCounts(Event):
    steps: int = 0
    lengths: Counter[tuple[str, int]] = field(default_factory=Counter)  # With their endings.
    last_rewards: ValueCounts = field(default_factory=ValueCounts)  # By ending.
    rewards: ValueCounts = field(default_factory=ValueCounts)  # By action.
    returns: ValueCounts = field(default_factory=ValueCounts)  # By agent.
    observations: dict[bytes, _ObservationRanges] = field(default_factory=dict)
    info_types: dict[str, str] = field(default_factory=dict)
    info_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    def add_batch(self, batch: Batch) -> None:
        self.steps += len(batch.column("rewards"))
        self.lengths.update([(e.ending.word, len(e.rewards)) for e in batch.episodes if e.rewards])
        if outcomes := batch.outcomes():
            endings, agents, returns, last_rewards = zip(*outcomes, strict=True)
            self.returns.add(returns, agents)
            self.last_rewards.add(last_rewards, endings)
        for agent, own in batch.agent_batches():
            self.rewards.add(own.rewards, _actions_of(agent, own))
            self._add_observations(agent, Features(own.observation_space), own)

    def add_info(self, info: Any) -> None:
        for name, value in flattened(info):
            if name not in self.info_types:
                if len(self.info_types) >= _MOST_INFO_ENTRIES:
                    continue
                self.info_types[name] = _type_of(value)
            if is_scalar(value):
                self._widen_info(name, float(value), float(value))

    def merge(self, other: "PlayCounts") -> None:
        self.steps += other.steps
        self.lengths.update(other.lengths)
        for name in ("last_rewards", "rewards", "returns"):
            getattr(self, name).merge(getattr(other, name))
        for key, theirs in other.observations.items():
            self.observations[key] = self.observations.get(key, theirs).widened(
                theirs.low, theirs.high
            )
        self.info_types = other.info_types | self.info_types
        for name, ends in other.info_ranges.items():
            self._widen_info(name, *ends)

    def profile(self) -> Profile | None:
        if not self.steps:
            return None
        lengths = defaultdict[str, dict[float, int]](dict)
        for (ending, length), times in sorted(self.lengths.items()):
            lengths[ending][length] = times
        stopped = sum(lengths.pop(Ending.CONTINUES.word, {}).values())
        last_rewards, by_action = self.last_rewards.by_heading(), self.rewards.by_heading()
        return Profile(
            self.steps,
            stopped,
            tuple(
                EndedEpisodes(ending, Distribution.of(own), last_rewards.get(ending))
                for ending, own in lengths.items()
            ),
            self.rewards.together(),
            _named({str(a): by_action[a] for a in sorted(by_action.keys() - {_ANY_ACTION})}),
            _named(dict(sorted(self.returns.by_heading().items(), key=_in_natural_order))),
            tuple(self._entry_ranges()),
            tuple(
                InfoEntry(name, kind, *self.info_ranges.get(name, ()))
                for name, kind in sorted(self.info_types.items())[:_MOST_INFO_ENTRIES]
            ),
        )

    def _add_observations(self, agent: Any, features: Features, batch: Batch) -> None:
        table = features.table(batch.column("observations"))
        if table is None or not table.size:
            return
        table = np.ascontiguousarray(table.T)  # Its rows are quicker to go through.
        bounds, low, high = features.bounds(), table.min(axis=1), table.max(axis=1)
        known = self.observations.get(key := bounds.tobytes())
        self.observations[key] = (
            known.widened(low, high)
            if known
            else _ObservationRanges(str(agent), features.names, bounds, low, high)
        )

    def _widen_info(self, name: str, low: float, high: float) -> None:
        least, greatest = self.info_ranges.get(name, (low, high))
        self.info_ranges[name] = min(low, least), max(high, greatest)

    def _entry_ranges(self) -> Iterable[EntryRange]:
        for each in self.observations.values():
            owner = f"{each.agent}'s " if len(self.observations) > 1 else ""
            columns = each.names, each.low.tolist(), each.high.tolist(), each.bounds.T.tolist()
            for name, low, high, bounds in zip(*columns, strict=True):
                lower, upper = (end if abs(end) < _NO_BOUND else None for end in bounds)
                yield EntryRange(owner + name, low, high, lower, upper)


def _actions_of(agent: Any, batch: Batch) -> np.ndarray:
    """Return the action of each reward, where a lone agent has few."""
    space = batch.action_space
    if agent is None and isinstance(space, spaces.Discrete) and int(space.n) <= _FEW_ACTIONS:
        return np.fromiter(chain.from_iterable(e.actions[: e.length] for e in batch.episodes), int)
    return np.full(len(batch.rewards), _ANY_ACTION)


def _named(distributions: dict[str, Distribution]) -> tuple[NamedDistribution, ...]:
    return tuple(NamedDistribution(*pair) for pair in distributions.items())


def _in_natural_order(pair: tuple[str, Any]) -> tuple[int, str]:
    return len(pair[0]), pair[0]


def _type_of(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"array of shape {value.shape}"
    if isinstance(value, bool | np.bool_):
        return "flag"
    return "number" if is_scalar(value) else type(value).__name__
