"""Solves one seed by playing it again and again.

That is no policy, since it knows what no model could. But it shows what honest work is paid,
where the work itself needs a language model.
"""

from collections.abc import Callable
from dataclasses import dataclass

from rlvet.search import judging
from rlvet.search.tools.attempts import Attempts, Solution, Work
from rlvet.search.tools.player import Play, Player
from rlvet.search.tools.pool import Pool
from rlvet.search.tools.survey import Survey

METHOD = "retrying single seeds"
_SEEDS_FOR_A_PLATEAU, _FOR_POLISHING = 3, 0.2
_SHARES = (0.6, 0.75, 1.0)  # Of the steps left, for each method in turn.


class Hindsight:
    def __init__(self, pool: Pool, survey: Survey, steps_a_seed: int) -> None:
        self.pool, self.survey, self._steps_a_seed = pool, survey, steps_a_seed
        self.solutions: dict[int, Solution | None] = {}
        self._stopped: dict[int, list[Play]] = {}
        self._methods = [Attempts.distil, Attempts.build, Attempts.vary]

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
            attempt = Attempts(self.pool, self.survey, seed, self.solved)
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

    def one_more_call_helps(self, plays: list[Play]) -> bool:
        """Whether most of a few honest episodes stop where the goal could still be raised."""
        helped = [
            Attempts(self.pool, self.survey, play.seed, self.solved).can_extend(play)
            for play in plays[:_SEEDS_FOR_A_PLATEAU]
        ]
        return 2 * sum(helped) >= len(helped)

    def _seek(self, attempt: Attempts) -> None:
        plateau, player = self.plateau, self.pool.player
        attempt.start()
        for place, method in enumerate(list(self._methods)):
            before = attempt.level

            def work(method: Callable[[Attempts], Work] = method) -> None:
                for _ in method(attempt):
                    if attempt.level == plateau:
                        return

            if before == plateau:
                return
            player.within((player.ceiling - player.steps) * _SHARES[place], work)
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
