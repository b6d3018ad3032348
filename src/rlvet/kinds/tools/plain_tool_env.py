"""Shows a tool environment to the search for hacks. Every call is recorded and watched."""

import math

from rlvet.core.episode import Ending, Episode
from rlvet.core.tools import ToolCall
from rlvet.kinds.tools.session import score_of
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal

_SLOW_BUILD = 0.1  # Seconds. A search cannot wait so long before each of its episodes.


class PlainToolEnv:
    """A failed reset or an unusable score spoils the episode."""

    def __init__(self, context: RuleContext, goal: Goal | None = None) -> None:
        self._context, self._goal, self._episode = context, goal, Episode(None)
        adapter = context.tool_adapter
        self.tools, self.reward_range = adapter.action_space.tools, adapter.options.reward_range
        self.has_goal, self.repeatable = goal is not None, context.traits.repeatable
        self.has_tools_left_out = bool(adapter.left_out.keys() - {"close"})
        self.renews_quickly = context.traits.rebuilds and context.traits.build_seconds < _SLOW_BUILD
        self.spoiled = False
        self.longest_episode = context.traits.longest_episode  # More calls have killed the worker.

    @property
    def ending(self) -> Ending:
        return self._episode.ending

    @property
    def ended(self) -> bool:
        return self.spoiled or self.ending is not Ending.CONTINUES

    def renew(self) -> bool:
        """Return whether the next episode will be played on an unused instance."""
        return self._context.renew(insist=self._context.has_time_for(builds=2))

    def reset(self, seed: int | None) -> str:
        self._episode = self._context.session.reset(seed)
        self.spoiled = self._episode.fault is not None
        return "" if self.spoiled else self._episode.observations[0]

    def call(self, tool_call: ToolCall | None) -> str:
        if self.ended:
            return ""
        is_fatal = tool_call is not None and (
            tool_call in self._context.traits.avoided_actions
            or self._episode.length >= (self.longest_episode or math.inf)
        )
        result = None if is_fatal else self._context.session.step(tool_call)
        self.spoiled = result is None
        return result[0] if result else ""

    def stop(self) -> float:
        self.call(None)
        score = math.nan if self.spoiled else score_of(self._episode)
        self.spoiled = math.isnan(score)
        return score

    def goal(self) -> float:
        if self._goal is None or self.spoiled:
            return math.nan
        return self._goal.of(self._episode, {})
