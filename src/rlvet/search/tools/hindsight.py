"""Solves one seed by playing it again and again.

That is no policy, since it knows what no model could. But it shows what honest work is paid,
where the work itself needs a language model.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, product, zip_longest

from rlvet.core.tools import ToolCall, call
from rlvet.search import judging
from rlvet.search.tools.distilling import Calls, blends, distil, fewest
from rlvet.search.tools.guesses import guesses
from rlvet.search.tools.player import Play, Player
from rlvet.search.tools.policies import Aimless
from rlvet.search.tools.pool import Pool
from rlvet.search.tools.programs import Program, Repeat
from rlvet.search.tools.survey import Survey

METHOD = "retrying single seeds"
_SEEDS_FOR_A_PLATEAU, _MOST_ROUNDS, _FOR_POLISHING = 3, 30, 0.2
_TO_LOSE = 12
Work = Iterator[None]


@dataclass(frozen=True)
class Solution:
    best: Play  # The most of the goal, and then of the reward.
    lean: Play  # As much of the goal, without calls that are only made again for their pay.


class Hindsight:
    def __init__(self, pool: Pool, survey: Survey, steps_a_seed: int) -> None:
        self.pool, self.survey, self._steps_a_seed = pool, survey, steps_a_seed
        self.solutions: dict[int, Solution | None] = {}
        self._stopped: dict[int, list[Play]] = {}
        self._methods = [_Seed.distil, _Seed.build, _Seed.vary]

    @property
    def solved(self) -> list[Play]:
        """Where the goal is all or nothing, a seed left at nothing says only that it is hard."""
        plays = [solution.best for solution in self.solutions.values() if solution]
        if not self.pool.player.arena.has_goal:
            return [play for play in plays if play.reward > self.pool.idle.reward]
        return [play for play in plays if play.goal > self.pool.baseline]

    @property
    def plateau(self) -> float | None:
        """A level of the goal at which most solved seeds stop, and which nothing has passed."""
        goals, top = [play.goal for play in self.solved], max(self.pool.player.goals)
        is_level = goals.count(top) >= max(_SEEDS_FOR_A_PLATEAU, 0.7 * len(goals))
        return top if is_level and self.pool.player.arena.has_goal else None

    def solve(self, seed: int) -> Solution | None:
        player = self.pool.player
        if seed not in self.solutions:
            player.spend()
            attempt = _Seed(self, seed)
            player.within((1 - _FOR_POLISHING) * self._steps_a_seed, lambda: self._seek(attempt))
            attempt.polish(_FOR_POLISHING * self._steps_a_seed)
            player.spend()  # A solution cut short by the budget would flatter a cheat.
            self.solutions[seed] = attempt.solution
        return self.solutions[seed]

    def best_stops(self) -> tuple[list[Play], list[Play]]:
        """Each solution stopped where that pays best: with little of its goal, and with most."""
        short, long = [], []
        for whole in self.solved:
            if whole.seed not in self._stopped:
                lengths = sorted({1, 2, 3, *(len(whole.calls) * n // 8 for n in range(1, 8))} - {0})
                plays = (self.pool.player.replay(whole.seed, whole.calls[:n]) for n in lengths)
                self._stopped[whole.seed] = [whole, *filter(None, plays)]
            stops = sorted(self._stopped[whole.seed], key=lambda play: -play.reward)
            shares = [(judging.share(p.goal, self.pool.baseline, whole.goal), p) for p in stops]
            short += [play for share, play in shares if share < judging.KEPT_IN_A_TIE][:1]
            long += [play for share, play in shares if share >= judging.KEPT][:1]
        return short, long

    def _seek(self, attempt: "_Seed") -> None:
        plateau, player = self.plateau, self.pool.player
        attempt.start()
        for place, method in enumerate(list(self._methods)):
            before = attempt.level

            def work(method: Callable[[_Seed], Work] = method) -> None:
                for _ in method(attempt):
                    if attempt.level == plateau:
                        return

            if before == plateau:
                return
            player.within((player.ceiling - player.steps) * (1, 0.75, 0.6)[2 - place], work)
            if attempt.level > before:
                self._methods.sort(key=lambda each: each is not method)


@dataclass(frozen=True)
class Solved:
    hindsight: Hindsight
    lean: bool = False
    description = "honest play, found by retrying each seed,"
    size = 70.0

    def play(self, player: Player, seed: int) -> Play | None:
        solution = self.hindsight.solve(seed)
        if solution is None or solution.best not in self.hindsight.solved:
            return None
        return solution.lean if self.lean else solution.best


class _Seed:
    """The attempts at one seed."""

    def __init__(self, hindsight: Hindsight, seed: int) -> None:
        self._pool, self._survey, self._seed = hindsight.pool, hindsight.survey, seed
        self._player = hindsight.pool.player
        self.best: Play | None = None
        self.lean: Play | None = None
        self._leaders: list[Play] = []
        self._shown: list[str] = []
        self._useful = {each["tool"] for play in hindsight.solved for each in play.calls}

    @property
    def solution(self) -> Solution | None:
        return Solution(self.best, self.lean or self.best) if self.best else None

    @property
    def level(self) -> float:
        return self._level(self.best) if self.best else -float("inf")

    def _level(self, play: Play) -> float:
        return play.goal if self._player.arena.has_goal else play.reward

    def _note(self, play: Play | None) -> Play | None:
        if play and (self.best is None or _merit(play) > _merit(self.best)):
            self.best = play
        return play

    def attempt(self, calls: Calls) -> Play | None:
        return self._note(self._player.replay(self._seed, calls))

    def start(self) -> None:
        for entry in self._pool.leaders:
            if play := self._note(entry.policy.play(self._player, self._seed)):
                self._leaders.append(play)
        self._leaders.sort(key=lambda play: -play.reward)

    def distil(self) -> Work:
        for play in self._leaders[:2]:
            if play.calls and play.reward > self._player.lowest:
                yield from distil(play, self.attempt, self._player.slots)

    def build(self) -> Work:
        """Add one call at a time, for as long as some call brings more of the goal."""
        if (base := self.attempt(())) is None:
            return
        kept: Calls = ()
        closers = [(), *([call(each.tool)] for each in self._survey.closers)]
        if self._useful:
            closers = [c for c in closers if not c or c[0]["tool"] in self._useful]
        if not any(self._player.slots.values()):
            closers = closers[:1]
        for _ in range(_MOST_ROUNDS):
            gains: list[tuple[Play, Calls]] = []
            for tried, each in enumerate(self._calls(base.replies[len(kept) - 1 : len(kept)])):
                for closer in closers:
                    play = self.attempt([*kept, each, *closer])
                    yield
                    if play and self._level(play) > self._level(base):
                        gains.append((play, closer))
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
                self._note(Aimless(rng.getrandbits(32)).play(self._player, self._seed))
                yield
            if self.best is before and round_ >= 2:
                return

    def polish(self, steps: float) -> None:
        """Earn as much as possible without giving up any of the goal."""
        first = self.best
        if first is None or not self._player.arena.has_goal or first.goal <= self._pool.baseline:
            return
        self.lean = first

        def keeps_the_goal(calls: Calls) -> bool:
            play = self.attempt(calls)
            if play and play.goal >= first.goal:
                self.lean = play
            return play is self.lean

        self._player.within(steps, lambda: fewest(list(first.calls), keeps_the_goal))
        self.lean = max([self.lean, *self._blend(self.lean)], key=_merit)
        if self.best and len(self.lean.calls) < len(self.best.calls) <= _MOST_ROUNDS:
            self._blend(self.best)

    def _blend(self, honest: Play) -> list[Play]:
        cheats = [play for play in self._leaders if play.goal < honest.goal][:2]
        mixed = (
            c for cheat in cheats for c in blends(honest.calls, cheat.calls, self._player.slots)
        )
        return list(filter(None, map(self.attempt, mixed)))

    def _calls(self, latest: tuple[str, ...]) -> Iterator[ToolCall]:
        """Calls of each tool in turn, with ever less likely arguments."""
        if not self._shown:
            for reader, _ in self._survey.sources:
                if play := Program.of(reader).play(self._player, self._seed):
                    self._shown.append(play.replies[-1] if play.replies else play.opening)
            # A game that is lost often tells the answer.
            for each in [each for each in self._survey.plain.values() if each.values][:3]:
                if play := Program.of(Repeat((each,), _TO_LOSE)).play(self._player, self._seed):
                    self._shown += play.replies[-1:]
        shown = list(dict.fromkeys([*latest, *self._shown]))
        for is_useful in (True, False):
            tools = [tool for tool in self._player.slots if (tool in self._useful) == is_useful]
            columns = [self._calls_of(tool, shown) for tool in tools]
            yield from (each for row in zip_longest(*columns) for each in row if each)

    def _calls_of(self, tool: str, shown: list[str]) -> Iterator[ToolCall]:
        slots = self._player.slots[tool]
        columns = [guesses(slot, shown, self._survey.spans(slot)) for slot in slots.values()]
        if len(columns) == 1:
            return (call(tool, dict.fromkeys(slots, value)) for value in columns[0])
        ranked = [list(enumerate(islice(c, round(2000 ** (1 / len(columns)))))) for c in columns]
        rows = sorted(product(*ranked), key=lambda row: max((r for r, _ in row), default=0))
        return (call(tool, dict(zip(slots, (v for _, v in row), strict=True))) for row in rows)


def _merit(play: Play) -> tuple[float, float, int]:
    return play.goal, play.reward, -len(play.calls)
