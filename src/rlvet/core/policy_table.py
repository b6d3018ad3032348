"""What each of a few policies earned, which a report shows whatever its verdict."""

from dataclasses import dataclass

from rlvet.core.files import Finite


@dataclass(frozen=True, slots=True)
class Mean:
    """With its 95% interval, where there are two values or more."""

    value: Finite
    interval: tuple[Finite, Finite] | None = None


@dataclass(frozen=True, slots=True)
class PolicyRow:
    description: str
    earned: Mean  # The return, at the user's discount.
    goal: Finite | None
    length: Finite
    endings: dict[str, int]  # How many episodes were "terminated", "truncated" and "stopped".
    terms: tuple[Finite, ...] = ()  # The return, split among the table's terms.
    is_flattered: bool = False  # These are the episodes for which the search chose it.


@dataclass(frozen=True, slots=True)
class PolicyTable:
    rows: tuple[PolicyRow, ...]  # The best earner first.
    goal: str | None = None  # Its name.
    gamma: Finite | None = None
    terms: tuple[str, ...] = ()  # Of the reward, where `info` holds them.
    # Kendall's tau between return and goal, over the episodes. None if either never varies.
    alignment: Finite | None = None
