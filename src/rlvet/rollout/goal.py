"""Reads what the user really wants from an episode: a named value, or their own function."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlvet.adapters.importing import load_function
from rlvet.core.budget import OutOfBudget
from rlvet.core.episode import Ending, Episode
from rlvet.core.errors import UsageError, blame, suggest
from rlvet.core.target import ObjectRef
from rlvet.core.wording import listing, show, type_name
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall

_DEFAULT_NAME = "is_success"
_EPISODES_TO_LOOK = 3


class Goal:
    def __init__(self, context: RuleContext, reference: ObjectRef) -> None:
        self._context, self._option = context, f"--goal {reference.text}"
        self.is_cheap = reference.pickled is None and ":" not in reference.text
        self.name = reference.text if self.is_cheap else reference.text.rpartition(":")[2]
        self.source = context.handler.goal_source(context)
        if self.is_cheap:
            self._read = self.source.reader(self.name)
        else:
            self._function = context.call(UserCall.IMPORT, load_function, reference, "--goal")

    def of(self, episode: Episode, info: Mapping[str, Any]) -> float:
        """Return the goal as the episode stands, or NaN if that is not known."""
        if self.is_cheap:
            value = self._read(info)
            return value if type(value) is float else self._number(value)
        try:
            return self._number(self._context.call(UserCall.USER_FUNCTION, self._function, episode))
        except (Exception, SystemExit) as error:
            if episode.ending is Ending.CONTINUES and self._context.traits.goal_works_at_the_end:
                return math.nan
            raise error if isinstance(error, UsageError) else blame(self._option, error) from None

    def why_unread(self) -> str:
        """Say why the goal of the episode just played is no finite number."""
        unread = f"The goal {self.name} could not be read"
        if not self.is_cheap or self.name in (offered := self.source.names()):
            return f"{unread}: it was no finite number where the episode stopped."
        return f"{unread}: {self.why_missing(offered)}"

    def why_missing(self, offered: list[Any]) -> str:
        there = "It is empty."
        if offered:
            there = f"Its {self.source.word_for_names} are {listing(map(repr, offered), 30)}."
        return f"the {self.source.lacks_the_name}. {there}{suggest(self.name, map(str, offered))}"

    def _number(self, value: Any) -> float:
        if isinstance(value, str | bytes) or not hasattr(value, "__float__") or np.size(value) != 1:
            raise UsageError(f"{self._option} is {type_name(value)} ({show(value)}), not a number.")
        return float(value.item() if isinstance(value, np.ndarray) else value)


@dataclass(frozen=True)
class FoundGoal:
    reference: ObjectRef | None  # The user's, or the one that the environment offers.
    works_at_the_end: bool = False


def find_goal(context: RuleContext) -> FoundGoal:
    """Return the goal in force, after trying it. Raises UsageError if the user's cannot work."""
    try:
        return _try_goal(context)
    except OutOfBudget:
        info = context.session.returned[1]
        is_offered = isinstance(info, dict) and _DEFAULT_NAME in info
        return FoundGoal(context.target.goal or (ObjectRef(_DEFAULT_NAME) if is_offered else None))


def _try_goal(context: RuleContext) -> FoundGoal:
    given = context.target.goal
    goal, keys = Goal(context, given or ObjectRef(_DEFAULT_NAME)), dict[Any, None]()
    for _ in range(_EPISODES_TO_LOOK if given else 1):
        episode = context.play_new_episode(context.budget.steps, whole=not goal.is_cheap)
        if episode.fault or not isinstance(info := context.session.returned[1], dict):
            continue
        offered = goal.source.names()
        is_known = goal.name in offered or (given and goal.source.has_unlisted(given.text))
        if goal.is_cheap and not is_known:
            keys.update(dict.fromkeys(offered))
            continue
        try:
            goal.of(episode, info)
        except UsageError:
            if given:
                raise
            return FoundGoal(None)
        has_ended = episode.ending is not Ending.CONTINUES
        return FoundGoal(given or ObjectRef(_DEFAULT_NAME), works_at_the_end=has_ended)
    if given and goal.is_cheap and context.traits.playable and not episode.fault:
        raise UsageError(
            f"--goal {goal.name}: {goal.why_missing(list(keys))} "
            "For a function of the episode, write FILE.py:NAME."
        )
    return FoundGoal(given)
