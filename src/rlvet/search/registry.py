"""Says which search serves each kind of target. The hack rules apply to these kinds alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rlvet.core.budget import Budget
from rlvet.core.kinds import Kind
from rlvet.core.reproducer import Script
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.search.player import Player
from rlvet.search.results import EpisodeScore, SearchResult
from rlvet.search.tools import run as tools
from rlvet.search.with_spaces import run as spaces
from rlvet.search.with_spaces.player import SpacePlayer


@dataclass(frozen=True)
class SearchKind:
    search: Callable[[RuleContext, Goal | None, Budget], SearchResult]
    # Plays an episode of a finding again. It gives None if the episode is spoiled.
    score: Callable[[RuleContext, Goal | None, Script], EpisodeScore | None]
    # For trying another version's finalists: a player, and whether one's needs are met here.
    player: Callable[[RuleContext, Goal | None, Budget], Player]
    fits: Callable[[RuleContext, Any], bool]
    steps_with_goal: int
    steps_without_goal: int
    # Then a finding may begin with an earlier episode, and replay needs unused instances.
    looks_for_carry_over: bool = False


_SPACES = SearchKind(spaces.search, spaces.score, SpacePlayer, spaces.fits, 1_400_000, 200_000)
_TOOLS = SearchKind(
    tools.search,
    tools.score,
    tools.careful_player,
    tools.fits,
    100_000,
    100_000,
    looks_for_carry_over=True,
)

SEARCHES = {Kind.SINGLE_AGENT: _SPACES, Kind.MULTI_AGENT: _SPACES, Kind.TOOLS: _TOOLS}
