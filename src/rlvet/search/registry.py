"""Says which search serves each kind of target. The hack rules apply to these kinds alone."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from rlvet.core.budget import Budget
from rlvet.core.kinds import Kind
from rlvet.core.reproducer import Script
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.search.results import EpisodeScore, SearchResult

if TYPE_CHECKING:
    from rlvet.search.player import Player


class SearchModule(Protocol):
    """What the module `run` of a kind's package has."""

    def search(self, context: RuleContext, goal: Goal | None, budget: Budget) -> SearchResult: ...

    def score(self, context: RuleContext, goal: Goal | None, script: Script) -> EpisodeScore | None:
        """Play an episode of a finding again. Return None if it is spoiled."""

    def player_for_finalists(
        self, context: RuleContext, goal: Goal | None, budget: Budget
    ) -> "Player":
        """Return one for trying another version's finalists."""

    def fits(self, context: RuleContext, needs: Any) -> bool:
        """Whether such a finalist's needs are met here."""


@dataclass(frozen=True)
class SearchKind:
    package: str
    steps_with_goal: int
    steps_without_goal: int
    # Then a finding may begin with an earlier episode, and replay needs unused instances.
    looks_for_carry_over: bool = False

    @property
    def run(self) -> SearchModule:
        """Imported on use, as it would add a sixth to the start of every process."""
        return cast(SearchModule, import_module(f"rlvet.search.{self.package}.run"))


_SPACES = SearchKind("with_spaces", 1_400_000, 200_000)
_TOOLS = SearchKind("tools", 100_000, 100_000, looks_for_carry_over=True)

SEARCHES = {Kind.SINGLE_AGENT: _SPACES, Kind.MULTI_AGENT: _SPACES, Kind.TOOLS: _TOOLS}
