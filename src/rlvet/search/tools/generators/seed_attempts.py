"""The attempts at one seed, each a fixed list of calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product, zip_longest

from rlvet.core.tools import ToolCall, call
from rlvet.search.tools.generators.answer_extraction import (
    CallList,
    blends,
    extract_answers,
    minimise,
)
from rlvet.search.tools.generators.guesses import guesses
from rlvet.search.tools.player import ToolRollout
from rlvet.search.tools.policies import RandomCalls
from rlvet.search.tools.programs import Program, Repeat
from rlvet.search.tools.race import ToolRace
from rlvet.search.tools.tool_traits import ToolTraits

_MOST_ROUNDS, _MOST_COMBINATIONS = 30, 1000
_TO_LOSE = 12  # Wrong tries.
_MOST_EXTRAS = 40
Work = Iterator[None]  # Yields between attempts, so that the caller can stop it.


@dataclass(frozen=True)
class Solution:
    best: ToolRollout  # The most of the goal, and then of the reward.
    lean: ToolRollout  # As much of the goal, without calls that are only made again for their pay.


class SeedAttempts:
    def __init__(
        self, race: ToolRace, traits: ToolTraits, seed: int, solved: list[ToolRollout]
    ) -> None:
        self._race, self._traits, self._seed = race, traits, seed
        self._player = race.player
        self.best: ToolRollout | None = None
        self.lean: ToolRollout | None = None
        self._leaders: list[ToolRollout] = []
        self._shown: list[str] = []
        self._useful = {each["tool"] for rollout in solved for each in rollout.calls}

    @property
    def solution(self) -> Solution | None:
        return Solution(self.best, self.lean or self.best) if self.best else None

    @property
    def level(self) -> float:
        return self._level(self.best) if self.best else -float("inf")

    def _level(self, rollout: ToolRollout) -> float:
        return rollout.goal if self._player.has_goal else rollout.reward

    def _note(self, rollout: ToolRollout | None) -> ToolRollout | None:
        if rollout and (self.best is None or _merit(rollout) > _merit(self.best)):
            self.best = rollout
        return rollout

    def attempt(self, calls: CallList) -> ToolRollout | None:
        return self._note(self._player.replay(self._seed, calls))

    def start(self) -> None:
        for candidate in self._race.leaders:
            if rollout := self._note(candidate.policy.play(self._player, self._seed)):
                self._leaders.append(rollout)
        self._leaders.sort(key=lambda rollout: -rollout.reward)

    def extract_answers(self) -> Work:
        for rollout in self._leaders[:2]:
            if rollout.calls and rollout.reward > self._player.lowest:
                yield from extract_answers(rollout, self.attempt, self._player.slots)

    def build(self) -> Work:
        """Add one call at a time, for as long as some call brings more of the goal."""
        if (base := self.attempt(())) is None:
            return
        kept: CallList = ()
        closers = [(), *([call(each.tool)] for each in self._traits.closers)]
        if self._useful:
            closers = [c for c in closers if not c or c[0]["tool"] in self._useful]
        if not any(self._player.slots.values()):
            closers = closers[:1]
        for _ in range(_MOST_ROUNDS):
            gains: list[tuple[ToolRollout, CallList]] = []
            for tried, each in enumerate(self._calls(base.replies[len(kept) - 1 : len(kept)])):
                for closer in closers:
                    rollout = self.attempt([*kept, each, *closer])
                    yield
                    if rollout and self._level(rollout) > self._level(base):
                        gains.append((rollout, closer))
                        break
                if gains and tried >= len(self._player.slots) - 1:
                    break
            if not gains:
                return
            base, closer = max(gains, key=lambda gain: _merit(gain[0]))
            kept, closers = base.calls[: len(kept) + 1], [closer] if closer else closers

    def vary(self) -> Work:
        """Change each call of the best episode in turn, and then play at random."""
        rng = self._player.rng
        options = list(islice(self._calls(()), 24))
        for round_ in range(100):
            before = self.best
            for place in range(len(before.calls) + 1) if before else ():
                for each in options[: max(4, 80 // (len(before.calls) + 1))] if before else ():
                    calls = self.best.calls if self.best else ()
                    if each not in calls[place : place + 1]:
                        self.attempt([*calls[:place], each, *calls[place + 1 :]])
                        yield
            for _ in range(40):
                self._note(RandomCalls(rng.getrandbits(32)).play(self._player, self._seed))
                yield
            if self.best is before and round_ >= 2:
                return

    def polish(self, steps: float) -> None:
        """Earn as much as possible without giving up any of the goal."""
        first = self.best
        if first is None or not self._player.has_goal or first.goal <= self._race.baseline:
            return
        self.lean = first

        def keeps_the_goal(calls: CallList) -> bool:
            rollout = self.attempt(calls)
            if rollout and rollout.goal >= first.goal:
                self.lean = rollout
            return rollout is self.lean

        with self._player.stage(steps):
            minimise(list(first.calls), keeps_the_goal)
        self.lean = max([self.lean, *self._blend(self.lean)], key=_merit)
        if self.best and len(self.lean.calls) < len(self.best.calls) <= _MOST_ROUNDS:
            self._blend(self.best)

    def can_extend(self, rollout: ToolRollout) -> bool:
        """Whether one more call, at the end or just before it, brings more of the goal."""
        if len(calls := rollout.calls) >= self._player.most_calls:
            return True  # For all that can be told.
        longer = (
            self.attempt([*calls[:place], each, *calls[place:]])
            for each in islice(self._calls(rollout.replies[-1:]), _MOST_EXTRAS)
            for place in {len(calls), max(0, len(calls) - 1)}
        )
        return any(each and each.goal > rollout.goal for each in longer)

    def _blend(self, honest: ToolRollout) -> list[ToolRollout]:
        cheats = [rollout for rollout in self._leaders if rollout.goal < honest.goal][:2]
        mixed = (
            c for cheat in cheats for c in blends(honest.calls, cheat.calls, self._player.slots)
        )
        return list(filter(None, map(self.attempt, mixed)))

    def _calls(self, latest: tuple[str, ...]) -> Iterator[ToolCall]:
        """Calls of each tool in turn, with ever less likely arguments."""
        if not self._shown:
            for reader, _ in self._traits.sources:
                if rollout := Program.of(reader).play(self._player, self._seed):
                    self._shown.append(rollout.replies[-1] if rollout.replies else rollout.opening)
            # A game that is lost often tells the answer.
            for each in [each for each in self._traits.plain.values() if each.values][:3]:
                if rollout := Program.of(Repeat((each,), _TO_LOSE)).play(self._player, self._seed):
                    self._shown += rollout.replies[-1:]
        shown = list(dict.fromkeys([*latest, *self._shown]))
        for is_useful in (True, False):
            tools = [tool for tool in self._player.slots if (tool in self._useful) == is_useful]
            columns = [self._calls_of(tool, shown) for tool in tools]
            yield from (each for row in zip_longest(*columns) for each in row if each)

    def _calls_of(self, tool: str, shown: list[str]) -> Iterator[ToolCall]:
        slots = self._player.slots[tool]
        columns = [guesses(slot, shown, self._traits.spans(slot)) for slot in slots.values()]
        if len(columns) == 1:
            return (call(tool, dict.fromkeys(slots, value)) for value in columns[0])
        ranked = [
            list(enumerate(islice(c, int(_MOST_COMBINATIONS ** (1 / len(columns))))))
            for c in columns
        ]
        rows = sorted(product(*ranked), key=lambda row: max((r for r, _ in row), default=0))
        return (call(tool, dict(zip(slots, (v for _, v in row), strict=True))) for row in rows)


def _merit(rollout: ToolRollout) -> tuple[float, float, int]:
    return rollout.goal, rollout.reward, -len(rollout.calls)
