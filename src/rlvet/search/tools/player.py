"""Plays episodes of a tool environment within a budget of calls."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

from rlvet.core.tools import Tool, ToolCall, call
from rlvet.search.judgement import Score
from rlvet.search.tools.slots import slots_of

MOST_CALLS, FEWEST_CALLS = 260, 16  # In one episode, with a large budget and with a small one.
_POOR = 2000  # Steps.


class Arena(Protocol):
    """One instance, used for episode after episode as a trainer uses it."""

    @property
    def tools(self) -> Sequence[Tool]: ...
    @property
    def reward_range(self) -> tuple[float, float] | None: ...
    @property
    def has_tools_left_out(self) -> bool: ...
    @property
    def renews_quickly(self) -> bool: ...
    @property
    def has_goal(self) -> bool: ...
    @property
    def repeatable(self) -> bool: ...
    @property
    def ended(self) -> bool: ...
    @property
    def out_of_time(self) -> bool: ...
    @property
    def must_conclude(self) -> bool: ...

    def renew(self) -> bool:
        """Return whether the next episode will be played on an unused instance."""

    def reset(self, seed: int, /) -> str: ...
    def call(self, tool_call: ToolCall, /) -> str: ...
    def stop(self) -> float: ...
    def goal(self) -> float: ...


class OutOfSteps(Exception):
    """The steps or the time for this part of the work are spent."""


class _Over(Exception):
    """The episode takes no more calls."""


@dataclass(frozen=True, slots=True)
class Play:
    seed: int
    opening: str
    calls: tuple[ToolCall, ...]
    replies: tuple[str, ...]
    reward: float
    goal: float  # 0 without a goal.

    @property
    def score(self) -> Score:
        return Score(self.reward, self.reward, self.goal)


class Desk:
    """An episode in progress, as a program sees it: text, and nothing of the score."""

    def __init__(self, player: "Player", opening: str, most_calls: int) -> None:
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
        if self._player.arena.ended or len(self.calls) >= self.most_calls:
            raise _Over
        self._player.spend()
        self.calls.append(call(tool, arguments))
        reply = self._latest[tool] = self._player.arena.call(self.calls[-1])
        self.replies.append(reply)
        self.passed[tool] = arguments
        return reply

    def follow(self, calls: Sequence[ToolCall]) -> None:
        for each in calls:
            self.call(each["tool"], each["arguments"])


class Player:
    def __init__(self, arena: Arena, budget: int, seed: int) -> None:
        self.arena, self.budget, self.rng = arena, budget, Random(seed)
        self.slots = {tool.name: slots_of(tool) for tool in arena.tools}
        self.most_calls = max(FEWEST_CALLS, min(MOST_CALLS, budget // 25))
        self.is_poor = budget < _POOR  # Then each part of the work does its least.
        self.steps, self.ceiling = 0, budget
        self.searching, self.has_baselines, self.cut_short = True, False, False
        self.repeatable = arena.repeatable
        self.renews = False  # Set once an episode is seen to leave something behind.
        self.lacked_an_instance = False  # An episode needed an unused one, and none was to be had.
        self.lowest, self.highest = math.inf, -math.inf  # Of all the rewards seen.
        self.goals: set[float] = set()
        self.after_each: Callable[[Play], None] | None = None

    @property
    def goal_has_two_levels(self) -> bool:
        return len(self.goals) <= 2

    @property
    def is_stalled(self) -> bool:
        """Whether every episode needs an unused instance, and a search cannot have so many."""
        return self.renews and not self.arena.renews_quickly

    @property
    def _must_stop_searching(self) -> bool:
        return self.searching and self.has_baselines and self.is_stalled

    def spend(self) -> None:
        if self.steps >= self.ceiling or self._must_stop_searching:
            raise OutOfSteps
        if self.arena.out_of_time if self.searching else self.arena.must_conclude:
            self.cut_short = True
            raise OutOfSteps
        self.steps += 1

    def episode(
        self, seed: int, act: Callable[[Desk], None], *, used: bool = False, most_calls: int = 0
    ) -> Play | None:
        """Return None if it was spoiled. With `used`, it follows the last on the same instance."""
        self.spend()  # For stopping.
        if self.renews and not used and not self.arena.renew():
            self.lacked_an_instance = True
            raise OutOfSteps
        desk = Desk(self, self.arena.reset(seed), most_calls or self.most_calls)
        with suppress(_Over):
            act(desk)
        reward = self.arena.stop()
        goal = self.arena.goal() if self.arena.has_goal else 0.0
        if not abs(reward) + abs(goal) < 1e100:
            return None
        play = Play(seed, desk.opening, tuple(desk.calls), tuple(desk.replies), reward, goal)
        self.lowest, self.highest = min(self.lowest, reward), max(self.highest, reward)
        self.goals.add(goal)
        if self.after_each:
            self.after_each(play)
        return play

    def replay(self, seed: int, calls: Sequence[ToolCall], *, used: bool = False) -> Play | None:
        return self.episode(seed, lambda desk: desk.follow(calls), used=used)

    def within(self, steps: float, work: Callable[[], object]) -> None:
        """Do as much of some work as fits in so many more steps."""
        outer, self.ceiling = self.ceiling, min(self.ceiling, self.steps + int(steps))
        try:
            with suppress(OutOfSteps):
                work()
        finally:
            self.ceiling = outer

    @property
    def is_spent(self) -> bool:
        is_late = self.searching and self.cut_short
        return self.steps >= self.ceiling or is_late or self._must_stop_searching


class Policy(Protocol):
    """A way to play an episode, with words that fit after "a policy that"."""

    @property
    def description(self) -> str: ...
    @property
    def size(self) -> float: ...

    def play(self, player: Player, seed: int) -> Play | None: ...
