"""Reads what the user really wants from an episode: a key of `info`, or their own function."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rlvet.adapters.importing import load_function
from rlvet.adapters.tools.base import MISSING
from rlvet.core.episode import Ending, Episode
from rlvet.core.errors import UsageError, blame, suggest
from rlvet.core.kinds import Kind
from rlvet.core.target import ObjectRef
from rlvet.core.wording import listing, show, type_name
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall

DEFAULT_KEY = "is_success"
_EPISODES_TO_LOOK = 3


class Goal:
    def __init__(self, context: RuleContext, reference: ObjectRef) -> None:
        self._context, self._option = context, f"--goal {reference.text}"
        self.is_cheap = reference.pickled is None and ":" not in reference.text
        self.name = reference.text if self.is_cheap else reference.text.rpartition(":")[2]
        self._is_attribute = context.profile.kind is Kind.TOOLS
        if not self.is_cheap:
            self._function = context.call(UserCall.IMPORT, load_function, reference, "--goal")

    def of(self, episode: Episode, info: Mapping[str, Any]) -> float:
        """Return the goal as the episode stands, or NaN if that is not known."""
        if self.is_cheap:
            value = self._attribute() if self._is_attribute else info.get(self.name, math.nan)
            return value if type(value) is float else self._number(value)
        try:
            return self._number(self._context.call(UserCall.USER_FUNCTION, self._function, episode))
        except (Exception, SystemExit) as error:
            if episode.ending is Ending.CONTINUES and self._context.profile.goal_works_at_the_end:
                return math.nan
            raise error if isinstance(error, UsageError) else blame(self._option, error) from None

    def why_unread(self) -> str:
        """Say why the goal of the episode just played is no finite number."""
        unread = f"The goal {self.name} could not be read"
        if not self.is_cheap or self.name in (offered := _offered(self._context)):
            return f"{unread}: it was no finite number where the episode stopped."
        return f"{unread}: {_missing(self._context, self.name, offered)}"

    def _attribute(self) -> Any:
        try:
            value = self._context.call(
                UserCall.USER_FUNCTION, self._context.tool_adapter.attribute, self.name
            )
        except Exception as error:
            raise error if isinstance(error, UsageError) else blame(self._option, error) from None
        return math.nan if value is MISSING or value is None else value

    def _number(self, value: Any) -> float:
        if isinstance(value, str | bytes) or not hasattr(value, "__float__") or np.size(value) != 1:
            raise UsageError(f"{self._option} is {type_name(value)} ({show(value)}), not a number.")
        return float(value.item() if isinstance(value, np.ndarray) else value)


def find_goal(context: RuleContext) -> ObjectRef | None:
    """Return the goal in force, after trying it. Raises UsageError if the user's cannot work."""
    given = context.target.goal
    goal, keys = Goal(context, given or ObjectRef(DEFAULT_KEY)), dict[Any, None]()
    for _ in range(_EPISODES_TO_LOOK if given else 1):
        episode = context.improvise(context.budget, whole=not goal.is_cheap)
        if episode.fault or not isinstance(info := context.session.returned[1], dict):
            continue
        offered = _offered(context)
        if goal.is_cheap and goal.name not in offered and not _is_hidden(context, given):
            keys.update(dict.fromkeys(offered))
            continue
        try:
            goal.of(episode, info)
        except UsageError:
            if given:
                raise
            return None
        context.profile.goal_works_at_the_end = episode.ending is not Ending.CONTINUES
        return given or ObjectRef(DEFAULT_KEY)
    if given and goal.is_cheap and context.profile.playable and not episode.fault:
        raise UsageError(
            f"--goal {goal.name}: {_missing(context, goal.name, list(keys))} "
            "For a function of the episode, write FILE.py:NAME."
        )
    return given


def _offered(context: RuleContext) -> list[Any]:
    """The names that a goal could have, after the last step played."""
    if context.profile.kind is Kind.TOOLS:
        return context.tool_adapter.attribute_names()
    info = context.session.returned[1]
    return list(info) if isinstance(info, dict) else []


def _missing(context: RuleContext, name: str, offered: list[Any]) -> str:
    what, names = "last step's info has no such key", "keys"
    if context.profile.kind is Kind.TOOLS:
        what, names = "environment has no such attribute", "public attributes"
    there = f"Its {names} are {listing(map(repr, offered), 30)}." if offered else "It is empty."
    return f"the {what}. {there}{suggest(name, map(str, offered))}"


def _is_hidden(context: RuleContext, given: ObjectRef | None) -> bool:
    """Whether the user named a private or inherited attribute of a tool environment."""
    return bool(
        given and context.profile.kind is Kind.TOOLS and hasattr(context.adapter.env, given.text)
    )
