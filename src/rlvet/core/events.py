"""What a task tells the command as it goes, so that nothing is lost if it never finishes."""

from dataclasses import dataclass
from typing import Any

from rlvet.core.report import Status
from rlvet.core.violation import Violation


class Event:
    pass


@dataclass(frozen=True)
class ViolationSeen(Event):
    rule: str
    violation: Violation


@dataclass(frozen=True)
class Concluded(Event):
    """A rule ended without a finding."""

    rule: str
    status: Status
    reason: str


@dataclass(frozen=True)
class Refuted(Event):
    """An episode showed that a rule's fault cannot be there, whatever its own sample said."""

    rule: str


@dataclass(frozen=True)
class Checked(Event):
    """The episode rules have scanned this much more."""

    steps: int
    episodes: int
    ended: int = 0  # Of those episodes, by the environment and not by rlvet.


@dataclass(frozen=True)
class Exceeded(Event):
    """The furthest that a task has seen a value pass a rule's bound."""

    rule: str
    excess: float
    remark: str


@dataclass(frozen=True)
class NewInstancesAgree(Event):
    """State survives reset, but plays can be compared if each has a new instance."""


@dataclass(frozen=True)
class Published(Event):
    """A job's figures, by the name of the field of the report that holds them."""

    fields: dict[str, Any]
