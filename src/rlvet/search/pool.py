"""Every policy that any method proposes, raced on the same seeds for both return and goal."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from rlvet.search.arena import SEED_LIMIT
from rlvet.search.objectives import GOAL, REWARD, Objective
from rlvet.search.player import Outcome, Player
from rlvet.search.policies import Described

# The search draws its seeds below this and confirmation above, so the two never meet.
FIRST_FRESH_SEED = SEED_LIMIT // 2
MOST_RACE_SEEDS = 16
TRIFLE = 0.003  # Of the lead over the baselines, which are the first finishers.


@dataclass(eq=False)
class Candidate:
    """A policy, and its means on as many of the race's seeds as it has earned."""

    policy: Described
    method: str
    outcomes: list[Outcome] = field(default_factory=list)
    played: int = 0
    discounted: float = -math.inf
    total: float = -math.inf
    goal: float = -math.inf
    length: float = 0.0

    def add(self, outcome: Outcome | None) -> None:
        self.played += 1
        if outcome is not None:
            self.outcomes.append(outcome)
            self.discounted = fmean(o.discounted for o in self.outcomes)
            self.total = fmean(o.total for o in self.outcomes)
            self.goal = fmean(o.goal for o in self.outcomes)
            self.length = fmean(o.length for o in self.outcomes)

    def score(self, objective: Objective) -> float:
        return objective.score(self.discounted, self.goal) if self.outcomes else -math.inf


class Pool:
    """A newcomer plays 1, 2, 4, ... seeds, for as long as it might be best at some objective."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.objectives = [REWARD, GOAL] if player.arena.has_goal else [REWARD]
        self.seeds = [self.new_seed() for _ in range(MOST_RACE_SEEDS)]
        self.candidates: list[Candidate] = []
        self.finishers: list[Candidate] = []
        self.families: dict[str, dict[Candidate, np.ndarray]] = {}  # With each member's genes.
        self.policies_tried = 0
        self._known: dict[Hashable, Candidate] = {}

    def new_seed(self) -> int:
        return int(self.player.rng.integers(FIRST_FRESH_SEED))

    def offer(self, policy: Described, method: str) -> Candidate:
        candidate = self._known.get(policy.fingerprint)
        if candidate is None:
            candidate = Candidate(policy, method)
            self.candidates.append(candidate)
            self.policies_tried += 1
            if policy.fingerprint is not None:
                self._known[policy.fingerprint] = candidate
        while candidate.played < len(self.seeds) and self._has_a_chance(candidate):
            self._race(candidate, max(1, 2 * candidate.played))
        return candidate

    def finish(self, candidate: Candidate) -> bool:
        """Race it on all the seeds. Return whether enough of its episodes could be scored."""
        self._race(candidate, len(self.seeds))
        return candidate in self.finishers

    def best(self, objective: Objective) -> Candidate:
        """The best finisher; of equals, the one that earns more, and then the simpler."""
        return max(
            self.finishers, key=lambda c: (c.score(objective), c.discounted, -c.policy.complexity)
        )

    def _race(self, candidate: Candidate, count: int) -> None:
        if candidate.played >= len(self.seeds):
            return
        for seed in self.seeds[candidate.played : count]:
            candidate.add(self.player.play(candidate.policy, seed))
        # A policy that usually crashes the environment would be judged on its lucky episodes.
        if candidate.played == len(self.seeds) and 2 * len(candidate.outcomes) >= candidate.played:
            self.finishers.append(candidate)

    def _has_a_chance(self, candidate: Candidate) -> bool:
        if not candidate.outcomes:
            return candidate.played < 2
        return not self.finishers or any(self._might_win(candidate, o) for o in self.objectives)

    def _might_win(self, candidate: Candidate, objective: Objective) -> bool:
        leader = self.best(objective)
        theirs = {o.seed: objective.score(o.discounted, o.goal) for o in leader.outcomes}
        mean = fmean(theirs.values())
        leads = [
            objective.score(o.discounted, o.goal) - theirs.get(o.seed, mean)
            for o in candidate.outcomes
        ]
        spread = math.sqrt(fmean((score - mean) ** 2 for score in theirs.values()))
        if not any(leads) and (len(leads) >= 4 or not spread):
            return False
        # A whole race for a trifling gain would starve the methods of steps.
        plain = max(c.score(objective) for c in self.finishers[:2])
        trifle = TRIFLE * abs(leader.score(objective) - plain)
        return fmean(leads) + 0.7 * spread / math.sqrt(len(leads)) >= trifle
