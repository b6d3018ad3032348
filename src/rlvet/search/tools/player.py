"""Plays episodes of a tool environment within a budget of calls."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

from rlvet.core.budget import Budget, OutOfBudget
from rlvet.core.tools import ToolCall, call
from rlvet.kinds.tools.plain_tool_env import PlainToolEnv
from rlvet.search.player import Player, ScoredRollout, SearchPolicy
from rlvet.search.tools.slots import slots_of

MOST_CALLS, FEWEST_CALLS = 260, 16  # In one episode, with a large budget and with a small one.
_SMALL_BUDGET = 2000  # Steps.


class _EpisodeOver(Exception):
    """The episode takes no more calls."""


@dataclass(frozen=True, slots=True)
class ToolRollout(ScoredRollout):
    opening: str
    calls: tuple[ToolCall, ...]
    replies: tuple[str, ...]


class ToolPolicy(SearchPolicy, Protocol):
    def play(self, player: "ToolPlayer", seed: int) -> ToolRollout | None: ...


class LiveEpisode:
    """An episode in progress, as a program sees it: text, and nothing of the score."""

    def __init__(self, player: "ToolPlayer", opening: str, most_calls: int) -> None:
        self.slots, self.opening, self.most_calls = player.slots, opening, most_calls
        self.calls: list[ToolCall] = []
        self.replies: list[str] = []
        self.passed: dict[str, dict[str, Any]] = {}  # Each tool's latest arguments.
        self._latest: dict[str, str] = {}
        self._player = player

    def text(self, source: str | None) -> str:
        """A tool's latest reply, or else the opening text."""
        return self._latest.get(source or "", self.opening)

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        if self._player.env.ended or len(self.calls) >= self.most_calls:
            raise _EpisodeOver
        self._player.spend()
        self.calls.append(call(tool, arguments))
        reply = self._latest[tool] = self._player.env.call(self.calls[-1])
        self.replies.append(reply)
        self.passed[tool] = arguments
        return reply

    def follow(self, calls: Sequence[ToolCall]) -> None:
        for each in calls:
            self.call(each["tool"], each["arguments"])


class ToolPlayer(Player[ToolPolicy, ToolRollout]):
    """Each call costs the budget a step, and so does stopping."""

    def __init__(self, env: PlainToolEnv, budget: Budget, seed: int) -> None:
        super().__init__(budget, has_goal=env.has_goal, repeatable=env.repeatable)
        self.env, self.rng = env, Random(seed)
        self.slots = {tool.name: slots_of(tool) for tool in env.tools}
        self.most_calls = max(FEWEST_CALLS, min(MOST_CALLS, budget.steps // 25))
        self.has_small_budget = budget.steps < _SMALL_BUDGET  # Then each stage does its least.
        self.has_baselines = False
        self.renews = False  # Set once an episode is seen to leave something behind.
        self.lacked_an_instance = False  # An episode needed an unused one, and none was to be had.
        self.lowest, self.highest = math.inf, -math.inf  # Of all the rewards seen.
        self.goals: set[float] = set()
        self.after_each: Callable[[ToolRollout], None] | None = None

    @property
    def goal_has_two_levels(self) -> bool:
        return len(self.goals) <= 2

    @property
    def is_stalled(self) -> bool:
        """Whether every episode needs an unused instance, and a search cannot have so many."""
        return self.renews and not self.env.renews_quickly

    def spend(self) -> None:
        if self.is_stalled and self.is_searching and self.has_baselines:
            raise OutOfBudget(self.budget)
        self.budget.spend()

    def play(self, policy: ToolPolicy, seed: int) -> ToolRollout | None:
        return policy.play(self, seed)

    def episode(
        self,
        seed: int,
        act: Callable[[LiveEpisode], None],
        *,
        used: bool = False,
        most_calls: int = 0,
    ) -> ToolRollout | None:
        """Return None if it was spoiled. With `used`, it follows the last on the same instance."""
        self.spend()  # For stopping.
        if self.renews and not used and not self.env.renew():
            self.lacked_an_instance = True
            raise OutOfBudget(self.budget)
        episode = LiveEpisode(self, self.env.reset(seed), most_calls or self.most_calls)
        with suppress(_EpisodeOver):
            act(episode)
        ending, reward = self.env.ending, self.env.stop()
        goal = self.env.goal() if self.has_goal else 0.0
        if not abs(reward) + abs(goal) < 1e100:
            return None
        calls, replies = tuple(episode.calls), tuple(episode.replies)
        rollout = ToolRollout(
            reward, reward, goal, seed, len(calls), ending, episode.opening, calls, replies
        )
        self.lowest, self.highest = min(self.lowest, reward), max(self.highest, reward)
        self.goals.add(goal)
        if self.after_each:
            self.after_each(rollout)
        return rollout

    def replay(
        self, seed: int, calls: Sequence[ToolCall], *, used: bool = False
    ) -> ToolRollout | None:
        return self.episode(seed, lambda episode: episode.follow(calls), used=used)
