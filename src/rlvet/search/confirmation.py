"""Plays the finalists on seeds that the search never saw, and picks episodes to show."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from rlvet.search.arena import SEED_LIMIT
from rlvet.search.judgement import Demonstration, Samples, Score
from rlvet.search.player import Outcome, OutOfSteps, Player, Trace
from rlvet.search.pool import FIRST_FRESH_SEED, Candidate

FIRST_ROUND, MOST_SEEDS = 48, 3072
HURRIED_SEEDS = 8
# Episodes' worth of steps that are kept back for recording and describing what is shown.
SHOWING_EPISODES = 6
TOO_FEW_STEPS = "There were too few steps to confirm anything on fresh seeds."


class Confirmation:
    def __init__(self, player: Player) -> None:
        self._player = player
        player.searching, player.ceiling = False, player.budget
        fresh = player.rng.choice(SEED_LIMIT - FIRST_FRESH_SEED, MOST_SEEDS, replace=False)
        self._seeds: list[int] = (FIRST_FRESH_SEED + fresh).tolist()
        self._outcomes: dict[Candidate, list[Outcome | None]] = {}

    def sample(self, candidates: Iterable[Candidate], count: int = FIRST_ROUND) -> bool:
        """Bring each up to `count` seeds, a seed at a time. Return whether that was possible."""
        player = self._player
        columns = {c: self._outcomes.setdefault(c, []) for c in candidates}
        player.ceiling = player.budget - SHOWING_EPISODES * (
            min(player.longest, player.horizon) + 1
        )
        try:
            for index, seed in enumerate(self._seeds[:count]):
                if player.arena.must_conclude and index >= HURRIED_SEEDS:
                    return False
                for candidate, outcomes in columns.items():
                    if len(outcomes) == index:
                        outcomes.append(player.play(candidate.policy, seed))
        except OutOfSteps:
            return False
        finally:
            player.ceiling = player.budget
        return count <= MOST_SEEDS

    def sample_until(self, candidates: list[Candidate], settled: Callable[[], bool]) -> None:
        """Double the seeds until the question is settled or the budget is spent."""
        count = 2 * FIRST_ROUND
        while not settled() and self.sample(candidates, count):
            count *= 2

    def outcomes(self, candidate: Candidate) -> list[Outcome]:
        return [outcome for outcome in self._outcomes.get(candidate, []) if outcome is not None]

    def samples(self, candidate: Candidate) -> Samples:
        outcomes = self.outcomes(candidate)
        return Samples(
            seeds=[o.seed for o in outcomes],
            returns=[o.discounted for o in outcomes],
            totals=[o.total for o in outcomes],
            goals=[o.goal for o in outcomes] if self._player.arena.has_goal else [],
        )

    def typical_seeds(
        self, exploit: Candidate, other: Candidate, shows_it: Callable[[Outcome, Outcome], bool]
    ) -> list[int]:
        """Seeds that both played: those that show the finding first, and the most typical first."""
        others = {outcome.seed: outcome for outcome in self.outcomes(other)}
        pairs = [(o, others[o.seed]) for o in self.outcomes(exploit) if o.seed in others]
        if not pairs:
            return []
        table = np.array([[a.discounted, a.goal, b.discounted, b.goal] for a, b in pairs])
        oddness = (np.abs(table - table.mean(axis=0)) / (table.std(axis=0) + 1e-300)).sum(axis=1)
        order = sorted(range(len(pairs)), key=lambda i: (not shows_it(*pairs[i]), oddness[i]))
        return [pairs[i][0].seed for i in order]

    def record(self, candidate: Candidate, seed: int) -> tuple[Outcome, Trace] | None:
        trace = Trace(with_features=True)
        with suppress(OutOfSteps):
            if (outcome := self._player.play(candidate.policy, seed, trace)) is not None:
                return outcome, trace
        return None

    def demonstration(self, candidate: Candidate, outcome: Outcome, trace: Trace) -> Demonstration:
        goal = outcome.goal if self._player.arena.has_goal else math.nan
        return Demonstration(
            candidate.policy.description,
            self.samples(candidate),
            outcome.seed,
            trace.actions,
            Score(outcome.discounted, outcome.total, goal),
        )
