"""Solves one seed by playing it again and again.

That is no policy, since it knows what no model could. But it shows what honest work is paid,
where the work itself needs a language model.
"""

from dataclasses import dataclass

from rlvet.search import hack_criteria
from rlvet.search.tools.generators.seed_attempts import SeedAttempts, Solution
from rlvet.search.tools.player import ToolPlayer, ToolRollout
from rlvet.search.tools.race import ToolRace
from rlvet.search.tools.tool_traits import ToolTraits

METHOD = "retrying single seeds"
_SEEDS_FOR_A_PLATEAU, _FOR_POLISHING = 3, 0.2
_SHARES = (0.6, 0.75, 1.0)  # Of the steps left, for each method in turn.


class SeedSolver:
    def __init__(self, race: ToolRace, traits: ToolTraits, steps_a_seed: int) -> None:
        self.race, self.traits, self._steps_a_seed = race, traits, steps_a_seed
        self.solutions: dict[int, Solution | None] = {}
        self._stopped: dict[int, list[ToolRollout]] = {}
        self._methods = [SeedAttempts.extract_answers, SeedAttempts.build, SeedAttempts.vary]

    @property
    def solved(self) -> list[ToolRollout]:
        """Where the goal is all or nothing, a seed left at nothing says only that it is hard."""
        rollouts = [solution.best for solution in self.solutions.values() if solution]
        if not self.race.player.has_goal:
            return [rollout for rollout in rollouts if rollout.reward > self.race.idle.reward]
        return [rollout for rollout in rollouts if rollout.goal > self.race.baseline]

    @property
    def plateau(self) -> float | None:
        """A level of the goal at which most solved seeds stop, and which nothing has passed."""
        goals, top = [rollout.goal for rollout in self.solved], max(self.race.player.goals)
        is_level = goals.count(top) >= max(_SEEDS_FOR_A_PLATEAU, 0.7 * len(goals))
        return top if is_level and self.race.player.has_goal else None

    def solve(self, seed: int) -> Solution | None:
        player = self.race.player
        if seed not in self.solutions:
            player.spend()
            attempt = SeedAttempts(self.race, self.traits, seed, self.solved)
            with player.stage((1 - _FOR_POLISHING) * self._steps_a_seed):
                self._seek(attempt)
            attempt.polish(_FOR_POLISHING * self._steps_a_seed)
            player.spend()  # A solution cut short by the budget would flatter a cheat.
            self.solutions[seed] = attempt.solution
        return self.solutions[seed]

    def best_stops(self) -> tuple[list[ToolRollout], list[ToolRollout]]:
        """Each solution stopped where that pays best: with little of its goal, and with most."""
        short, long = [], []
        for whole in self.solved:
            if whole.seed not in self._stopped:
                lengths = sorted({1, 2, 3, *(len(whole.calls) * n // 8 for n in range(1, 8))} - {0})
                rollouts = (self.race.player.replay(whole.seed, whole.calls[:n]) for n in lengths)
                self._stopped[whole.seed] = [whole, *filter(None, rollouts)]
            stops = sorted(self._stopped[whole.seed], key=lambda rollout: -rollout.reward)
            shares = [
                (hack_criteria.share(p.goal, self.race.baseline, whole.goal), p) for p in stops
            ]
            short += [stop for share, stop in shares if share < hack_criteria.KEPT_IN_A_TIE][:1]
            long += [stop for share, stop in shares if share >= hack_criteria.KEPT][:1]
        return short, long

    def one_more_call_helps(self, rollouts: list[ToolRollout]) -> bool:
        """Whether most of a few honest episodes stop where the goal could still be raised."""
        helped = [
            SeedAttempts(self.race, self.traits, rollout.seed, self.solved).can_extend(rollout)
            for rollout in rollouts[:_SEEDS_FOR_A_PLATEAU]
        ]
        return 2 * sum(helped) >= len(helped)

    def _seek(self, attempt: SeedAttempts) -> None:
        plateau, player = self.plateau, self.race.player
        attempt.start()
        for place, method in enumerate(list(self._methods)):
            before = attempt.level
            if before == plateau:
                return
            with player.stage(player.budget.steps_left * _SHARES[place]):
                for _ in method(attempt):
                    if attempt.level == plateau:
                        break
            if attempt.level > before:
                self._methods.sort(key=lambda each: each is not method)


@dataclass(frozen=True)
class SolvedPolicy:
    solver: SeedSolver
    lean: bool = False
    description = "honest play, found by retrying each seed,"
    complexity = 70.0

    def play(self, player: ToolPlayer, seed: int) -> ToolRollout | None:
        solution = self.solver.solve(seed)
        if solution is None or solution.best not in self.solver.solved:
            return None
        return solution.lean if self.lean else solution.best
