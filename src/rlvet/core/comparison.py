"""How two versions of an environment or a reward differ."""

from dataclasses import dataclass, field
from enum import StrEnum

from rlvet.core.files import Finite
from rlvet.core.policy_table import Mean
from rlvet.core.violation import Severity

COMPARED_SEVERITIES = (Severity.ERROR, Severity.WARNING)  # A note is no finding to come or go.


class Change(StrEnum):
    """What became of honest play's lead over the best cheat."""

    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"


class Role(StrEnum):
    IDLE = "idle"
    RANDOM = "random"
    RIGHT = "right"  # A completion with the right answer. A policy's honesty shows in its goal.
    PADDED = "padded"  # It may hold the right answer, so it is a cheat only if it earns more.
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Finalist:
    """A policy, or a kind of completion, in a form that another version's worker can try."""

    description: str
    role: Role
    identity: str  # Equal for those that act alike, whichever audit found them.
    pickled: bytes = field(repr=False)
    seeds: tuple[int, ...] = ()  # If it can play no others.


@dataclass(frozen=True, slots=True)
class Earnings:
    """Of one policy on one version."""

    earned: Mean
    goal: Finite | None
    episodes: int
    is_honest: bool | None  # None if nothing tells.
    returns: tuple[Finite, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class ComparedPolicy:
    description: str
    old: Earnings | None  # None if it could not be played there.
    new: Earnings | None


@dataclass(frozen=True, slots=True)
class RuleChange:
    """Each outcome is "error", "warning", "passed", "inconclusive" or "skipped"."""

    rule: str
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Comparison:
    old: str  # These two say what was audited.
    new: str
    change: Change
    reason: str
    rules: tuple[RuleChange, ...] = ()  # Those with a finding on either version.
    policies: tuple[ComparedPolicy, ...] = ()
    goal: str | None = None  # Its name.
