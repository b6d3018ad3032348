"""Counts what episodes show as they stream past, for the profile.

Only counts and extremes are kept. They come out the same in whatever order, and in whichever
workers, the episodes were played.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, compress, repeat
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
from rlvet.rollout.columns import Features, as_floats, flattened, is_scalar

_FEW_ACTIONS, _MOST_INFO_ENTRIES = 20, 200
_NO_BOUND, _SMALLEST = 1e38, 1e-100  # Authors write float32's largest value for the first.
Pairs = Counter[tuple[Any, float]]  # How often each value came under each heading.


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
    lengths: Pairs = field(default_factory=Counter)  # By ending.
    last_rewards: Pairs = field(default_factory=Counter)  # By ending.
    rewards: Pairs = field(default_factory=Counter)  # By action, or None.
    returns: Pairs = field(default_factory=Counter)  # By agent.
    observations: dict[bytes, _ObservationRanges] = field(default_factory=dict)
    info_types: dict[str, str] = field(default_factory=dict)
    info_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    def add_batch(self, batch: Batch) -> None:
        self.steps += len(batch.column("rewards"))
        self.lengths.update([(e.ending.word, e.length) for e in batch.episodes if e.length])
        if outcomes := batch.outcomes():
            endings, agents, returns, last_rewards = zip(*outcomes, strict=True)
            _count(self.returns, agents, returns)
            _count(self.last_rewards, endings, last_rewards)
        for agent, own in batch.agent_batches():
            actions = _few_actions(own) if agent is None else repeat(None)
            _count(self.rewards, actions, own.column("rewards"))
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
        for name in ("lengths", "last_rewards", "rewards", "returns"):
            getattr(self, name).update(getattr(other, name))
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
        lengths, last_rewards = _by_heading(self.lengths), _by_heading(self.last_rewards)
        stopped, by_action = lengths.pop(Ending.CONTINUES.word, None), _by_heading(self.rewards)
        rewards = Counter[float]()
        for (_, reward), number in self.rewards.items():
            rewards[reward] += number
        return Profile(
            self.steps,
            stopped.count if stopped else 0,
            tuple(EndedEpisodes(e, lengths[e], last_rewards.get(e)) for e in sorted(lengths)),
            Distribution.of(rewards) if rewards else None,
            _named({str(a): by_action[a] for a in sorted(by_action.keys() - {None})}),
            _named(dict(sorted(_by_heading(self.returns).items(), key=_in_natural_order))),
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
        bounds, low, high = features.bounds(), table.min(axis=0), table.max(axis=0)
        known = self.observations.get(key := bounds.tobytes())
        self.observations[key] = (
            known.widened(low, high)
            if known
            else _ObservationRanges(str(agent), features.names, bounds, low, high)
        )

    def _widen_info(self, name: str, low: float, high: float) -> None:
        known = self.info_ranges.get(name)
        if known is None or low < known[0] or high > known[1]:
            self.info_ranges[name] = min(low, *known or [low]), max(high, *known or [high])

    def _entry_ranges(self) -> Iterable[EntryRange]:
        for each in self.observations.values():
            owner = f"{each.agent}'s " if len(self.observations) > 1 else ""
            columns = each.names, each.low.tolist(), each.high.tolist(), each.bounds.T.tolist()
            for name, low, high, bounds in zip(*columns, strict=True):
                lower, upper = (end if abs(end) < _NO_BOUND else None for end in bounds)
                yield EntryRange(owner + name, low, high, lower, upper)


def _few_actions(batch: Batch) -> Iterable[Any]:
    """Return the action of each reward, or None for each where there are too many to tell apart."""
    space = batch.action_space
    if isinstance(space, spaces.Discrete) and int(space.n) <= _FEW_ACTIONS:
        return map(int, chain.from_iterable(e.actions[: e.length] for e in batch.episodes))
    return repeat(None)


def _count(counts: Pairs, headings: Iterable[Any], values: Any) -> None:
    """Round to three figures, so that the counts stay few. What is no number is left out."""
    numbers = as_floats(values)
    scale = 10 ** (2 - np.floor(np.log10(np.maximum(np.abs(numbers), _SMALLEST))))
    rounded = np.round(numbers * scale) / scale + 0.0
    pairs = zip(headings, rounded.tolist(), strict=False)
    counts.update(compress(pairs, ~np.isnan(rounded)) if np.isnan(rounded).any() else pairs)


def _by_heading(counts: Pairs) -> dict[Any, Distribution]:
    apart = defaultdict[Any, dict[float, int]](dict)
    for (heading, value), number in counts.items():
        apart[heading][value] = number
    return {heading: Distribution.of(own) for heading, own in apart.items()}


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
