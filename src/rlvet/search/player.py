"""What the search asks of any way to play: episodes on a given seed, within a budget."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from rlvet.core.budget import Budget, BudgetPart
from rlvet.core.episode import Ending
from rlvet.search.results import EpisodeScore

SEED_LIMIT = 1_000_000
_FOR_CONFIRMING, _FOR_DESCRIBING = 0.1, 0.03  # The last shares of the time.


class SearchPolicy(Protocol):
    @property
    def description(self) -> str:
        """Reads as the subject of a sentence."""

    @property
    def complexity(self) -> float:
        """Of two policies that do as well, the less complex is shown."""


@dataclass(frozen=True, slots=True)
class ScoredRollout(EpisodeScore):
    """An episode that the search played."""

    seed: int
    length: int
    ending: Ending  # CONTINUES if the policy or the search stopped it.


PolicyT = TypeVar("PolicyT", bound=SearchPolicy)
RolloutT = TypeVar("RolloutT", bound=ScoredRollout)


class Player(ABC, Generic[PolicyT, RolloutT]):
    """Plays one environment, and charges the budget for it. Play only inside a `stage`."""

    def __init__(self, budget: Budget, *, has_goal: bool, repeatable: bool) -> None:
        self.budget, self.has_goal = budget, has_goal
        self.repeatable = repeatable  # The same seed and actions give the same episode.
        self.is_searching = True  # Until only confirming and describing are left.
        seconds = min(1e9, budget.seconds_left)
        self._search_deadline = budget.deadline - _FOR_CONFIRMING * seconds
        self._confirmation_deadline = budget.deadline - _FOR_DESCRIBING * seconds

    @abstractmethod
    def play(self, policy: PolicyT, seed: int) -> RolloutT | None:
        """Return None if the episode is spoiled: it failed, or could not be scored."""

    def expect(self, plays: Iterable[tuple[PolicyT, int]]) -> None:
        """Hear which policies are about to play which seeds, so as to have some played ahead."""

    @property
    def steps(self) -> int:
        """How many steps the report says were taken."""
        return self.budget.taken

    def stage(self, steps: float | None = None) -> AbstractContextManager[BudgetPart]:
        """A block that ends quietly after so many of the steps left, or when its time is up."""
        left = self.budget.steps_left
        deadline = self._search_deadline if self.is_searching else self._confirmation_deadline
        return self.budget.part(left if steps is None else min(int(steps), left), deadline)
