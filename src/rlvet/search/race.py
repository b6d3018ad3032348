"""Compares the policies that generators propose, by playing them all on the same seeds."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Generic

from rlvet.core.report import PolicyTried
from rlvet.search.player import Player, PolicyT, RolloutT

_MOST_LISTED = 300


@dataclass(eq=False)
class Candidate(Generic[PolicyT, RolloutT]):
    """A policy, and its means on as many of the race's seeds as it has been given."""

    policy: PolicyT
    method: str  # The generator that proposed it, as the report names that.
    rollouts: list[RolloutT] = field(default_factory=list)
    played: int = 0  # Seeds.
    scored: int = 0  # The rollouts behind the means, which outlive them if the race drops it.
    reward: float = -math.inf
    total: float = -math.inf
    goal: float = -math.inf
    length: float = 0.0

    def update_means(self) -> None:
        if rollouts := self.rollouts:
            self.scored = len(rollouts)
            self.reward = fmean([rollout.reward for rollout in rollouts])
            self.total = fmean([rollout.total for rollout in rollouts])
            self.goal = fmean([rollout.goal for rollout in rollouts])
            self.length = fmean([rollout.length for rollout in rollouts])


class Race(Generic[PolicyT, RolloutT]):
    """A newcomer plays 1, 2, 4, ... seeds while it might lead, and a finisher has played them all.

    Each kind of target has its own `offer`, which says what it takes to lead.
    """

    skips_spoiled_episodes = False  # Otherwise a candidate stops at its first.

    def __init__(self, player: Player[PolicyT, RolloutT], seeds: list[int]) -> None:
        self.player, self.seeds = player, seeds
        self.candidates: list[Candidate[PolicyT, RolloutT]] = []
        self.finishers: list[Candidate[PolicyT, RolloutT]] = []
        self.tried_by_generators = 0  # Policies that one played by itself, and never offered.

    def extend(self, candidate: Candidate[PolicyT, RolloutT], count: int) -> bool:
        """Bring it up to `count` seeds. Return False if a spoiled episode stopped it."""
        seeds = self.seeds[candidate.played : count]
        self.player.expect((candidate.policy, seed) for seed in seeds)
        try:
            for seed in seeds:
                if (rollout := self.player.play(candidate.policy, seed)) is not None:
                    candidate.rollouts.append(rollout)
                elif not self.skips_spoiled_episodes:
                    return False
                candidate.played += 1
        finally:
            candidate.update_means()
        return True

    def policies_tried(self) -> list[PolicyTried]:
        """The finishers, latest first, and then an even spread of the rest."""
        finishers = self.finishers[::-1][: _MOST_LISTED // 2]
        rest = [c for c in self.candidates if c.scored and c not in finishers]
        stride = len(rest) // (_MOST_LISTED - len(finishers)) + 1
        return [
            PolicyTried(
                c.policy.description,
                c.method,
                c.scored,
                c.reward,
                c.goal if self.player.has_goal else None,
            )
            for c in finishers + rest[::stride]
        ]
