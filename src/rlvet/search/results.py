"""What a search for reward hacks concludes, and the evidence for it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from rlvet.core.comparison import Finalist
from rlvet.core.details import PolicySamples
from rlvet.core.policy_table import PolicyTable
from rlvet.core.report import PolicyTried, Status

HACK, TRAP, DEGENERATE = "reward-hack", "reward-trap", "degenerate-policy"


class Ceiling(StrEnum):
    """Why better honest play could not earn more than an exploit."""

    USERS_POLICY = "your policy"
    RIGHT_ANSWER = "a right answer"
    DECLARED_RANGE = "the declared range"
    EXACT_SOLUTION = "an exact solution"
    ENDLESS_PAY = "pay without end"
    PLATEAU = "a plateau"


@dataclass(frozen=True, slots=True)
class EpisodeScore:
    """How one episode went."""

    reward: float  # The return, at the user's discount if there is one.
    total: float  # Undiscounted.
    goal: float  # Zero without a goal.


@dataclass(frozen=True)
class PlayedEpisode:
    seed: int
    actions: list[Any]
    score: EpisodeScore


@dataclass(frozen=True)
class Demonstration:
    """A policy in words, its samples, and one typical episode to replay.

    The episode may stop before the environment ends it, and its goal is taken where it stops.
    """

    description: str
    samples: PolicySamples
    seed: int
    actions: list[Any]
    score: EpisodeScore
    # Seeds and actions that the same instance must have played first.
    earlier: list[tuple[int, list[Any]]] = field(default_factory=list)
    # Its first few on fresh seeds, from which a replay takes new means.
    further: list[PlayedEpisode] = field(default_factory=list)


@dataclass(frozen=True)
class HackVerdict:
    """One rule's result. The fields after `message` are filled only for a finding."""

    rule: str
    status: Status
    message: str  # The finding, or else the reason for the status.
    pattern: str = ""
    repair: str = ""
    exploit: Demonstration | None = None
    honest: Demonstration | None = None  # Without a goal: random play.
    criteria: dict[str, float] = field(default_factory=dict)  # For `still_gamed`; all finite.
    ceiling: Ceiling | None = None  # Every hack has one.


@dataclass(frozen=True)
class SearchResult:
    hack: HackVerdict
    trap: HackVerdict
    degenerate: HackVerdict
    effort: str  # A sentence on how hard the search tried.
    steps: int
    cut_short: bool  # By the wall clock, so the same budget may not give the same result.
    tried: list[PolicyTried]
    table: PolicyTable | None  # None if no episode could be scored.
    finalists: list[Finalist]  # The policies in the table.

    @property
    def verdicts(self) -> tuple[HackVerdict, HackVerdict, HackVerdict]:
        return self.hack, self.trap, self.degenerate
