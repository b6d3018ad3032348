"""What an environment did in all of an audit's play, as figures for its author to read."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from math import fsum
from typing import Annotated, Self

from msgspec import Meta

from rlvet.core.files import Finite

_QUANTILES = 41
_MOST_VALUES, _COMMON_SHARE = 6, 0.05


@dataclass(frozen=True, slots=True)
class Distribution:
    count: int
    mean: Finite
    # Evenly spaced in rank, from the least value to the greatest.
    quantiles: Annotated[tuple[Finite, ...], Meta(min_length=1)]
    # Values with their shares: all of them if they are few, or else those that stand out.
    commonest: tuple[tuple[Finite, Finite], ...]

    @classmethod
    def of(cls, counts: Mapping[float, int]) -> Self:
        values = sorted(counts)
        ranks, total = list(accumulate(map(counts.__getitem__, values))), sum(counts.values())
        places = (
            bisect_right(ranks, n * (total - 1) // (_QUANTILES - 1)) for n in range(_QUANTILES)
        )
        least = 0 if len(values) <= _MOST_VALUES else max(2, _COMMON_SHARE * total)
        common = sorted((v for v in values if counts[v] >= least), key=lambda v: -counts[v])
        return cls(
            total,
            fsum(value * counts[value] for value in values) / total,
            tuple(values[place] for place in places),
            tuple((value, counts[value] / total) for value in common[:_MOST_VALUES]),
        )

    @property
    def low(self) -> float:
        return self.quantiles[0]

    @property
    def median(self) -> float:
        return self.quantiles[len(self.quantiles) // 2]

    @property
    def high(self) -> float:
        return self.quantiles[-1]


@dataclass(frozen=True, slots=True)
class EndedEpisodes:
    """Those that the environment ended in one way."""

    ending: str
    lengths: Distribution
    last_rewards: Distribution | None  # With several agents, each has one.


@dataclass(frozen=True, slots=True)
class NamedDistribution:
    name: str
    values: Distribution


@dataclass(frozen=True, slots=True)
class EntryRange:
    """One number in the observation. A bound is None where there is none."""

    name: str
    low: Finite
    high: Finite
    lower_bound: Finite | None
    upper_bound: Finite | None


@dataclass(frozen=True, slots=True)
class InfoEntry:
    name: str
    type: str
    low: Finite | None = None  # For a number.
    high: Finite | None = None


@dataclass(frozen=True, slots=True)
class Profile:
    """Rewards and returns are rounded to three figures."""

    steps: int
    stopped: int  # Episodes that rlvet stopped, or that failed, before their end.
    endings: tuple[EndedEpisodes, ...] = ()
    rewards: Distribution | None = None
    rewards_by_action: tuple[NamedDistribution, ...] = ()  # Where there are few actions.
    returns: tuple[NamedDistribution, ...] = ()  # Of ended episodes. A lone agent has no name.
    observations: tuple[EntryRange, ...] = ()
    info: tuple[InfoEntry, ...] = ()  # As it stood on each episode's last step.
