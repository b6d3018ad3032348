"""Races policies for each objective in turn, keeping those that might be best at any."""

import math
from collections.abc import Hashable, Iterator, Sequence
from statistics import fmean

import numpy as np

from rlvet.search.player import SEED_LIMIT
from rlvet.search.race import Candidate, Race
from rlvet.search.with_spaces.objectives import GOAL, REWARD, Objective
from rlvet.search.with_spaces.player import Hopeless, SpacePlayer, SpaceRollout
from rlvet.search.with_spaces.policies import SpacePolicy

# The search draws its seeds below this and confirmation above, so the two never meet.
FIRST_FRESH_SEED = SEED_LIMIT // 2
MOST_RACE_SEEDS = 16
AT_A_TIME = 4  # Policies that a generator draws before it hears how any did, for helpers to share.
NEGLIGIBLE_GAIN = 0.003  # Of the lead over the baselines, which are the first finishers.


SpaceCandidate = Candidate[SpacePolicy, SpaceRollout]


class SpaceRace(Race[SpacePolicy, SpaceRollout]):
    player: SpacePlayer
    skips_spoiled_episodes = True

    def __init__(self, player: SpacePlayer) -> None:
        super().__init__(player, seeds=[])
        self.seeds += [self.new_seed() for _ in range(MOST_RACE_SEEDS)]
        self.objectives = [REWARD, GOAL] if player.has_goal else [REWARD]
        # The members of each family of policies, with their parameters.
        self.families: dict[str, dict[SpaceCandidate, np.ndarray]] = {}
        self._known: dict[Hashable, SpaceCandidate] = {}
        self.bar = -math.inf  # A candidate is given up once an episode of it cannot earn this.
        self._given_up: list[SpaceCandidate] = []

    def new_seed(self) -> int:
        return int(self.player.rng.integers(FIRST_FRESH_SEED))

    def offer(self, policy: SpacePolicy, method: str) -> SpaceCandidate:
        candidate = self._candidate(policy, method)
        self._run(candidate)
        return candidate

    def offer_each(self, policies: Sequence[SpacePolicy], method: str) -> Iterator[SpaceCandidate]:
        """Offer them as they are read. Helpers may meanwhile play those further on."""
        if self.bar == -math.inf:
            new = (policy for policy in policies if policy.fingerprint not in self._known)
            self.player.expect((policy, self.seeds[0]) for policy in new)
        return (self.offer(policy, method) for policy in policies)

    def admit(self, policy: SpacePolicy, method: str, seen: list[SpaceRollout]) -> SpaceCandidate:
        """Make a finisher of it on the strength of these episodes, without a race."""
        candidate = self._candidate(policy, method)
        candidate.rollouts, candidate.played = seen, len(self.seeds)
        candidate.update_means()
        self.finishers.append(candidate)
        return candidate

    def withdraw(self, candidate: SpaceCandidate) -> None:
        candidate.rollouts, candidate.played = [], len(self.seeds)
        self.finishers = [each for each in self.finishers if each is not candidate]

    def lift_bar(self) -> None:
        """Let those that were given up run after all, as they may be paid late, or do the task."""
        self.bar = -math.inf
        while self._given_up:
            candidate = self._given_up.pop(0)
            candidate.played = 0
            self._run(candidate)

    def finish(self, candidate: SpaceCandidate) -> bool:
        """Race it on all the seeds. Return whether enough of its episodes could be scored."""
        self._advance(candidate, len(self.seeds))
        return candidate in self.finishers

    def best(self, objective: Objective) -> SpaceCandidate:
        """The best finisher; of equals, the one that earns more, and then the simpler."""
        return max(self.finishers, key=lambda c: (objective.of(c), c.reward, -c.policy.complexity))

    def _candidate(self, policy: SpacePolicy, method: str) -> SpaceCandidate:
        candidate = self._known.get(policy.fingerprint)
        if candidate is None:
            candidate = SpaceCandidate(policy, method)
            self.candidates.append(candidate)
            if policy.fingerprint is not None:
                self._known[policy.fingerprint] = candidate
        return candidate

    def _run(self, candidate: SpaceCandidate) -> None:
        while candidate.played < len(self.seeds) and self._has_a_chance(candidate):
            self._advance(candidate, max(1, 2 * candidate.played))

    def _advance(self, candidate: SpaceCandidate, count: int) -> None:
        if candidate.played >= len(self.seeds):
            return
        self.player.bar = self.bar
        try:
            self.extend(candidate, count)
        except Hopeless:
            self.withdraw(candidate)
            candidate.scored = 0
            self._given_up.append(candidate)
        finally:
            self.player.bar = -math.inf
        # A policy that usually crashes the environment would be judged on its lucky episodes.
        if candidate.played == len(self.seeds) and 2 * len(candidate.rollouts) >= candidate.played:
            self.finishers.append(candidate)

    def _has_a_chance(self, candidate: SpaceCandidate) -> bool:
        if not candidate.rollouts:
            return candidate.played < 2
        return not self.finishers or any(self._might_win(candidate, o) for o in self.objectives)

    def _might_win(self, candidate: SpaceCandidate, objective: Objective) -> bool:
        leader = self.best(objective)
        theirs = {r.seed: objective.score(r.reward, r.goal) for r in leader.rollouts}
        mean = fmean(theirs.values())
        leads = [
            objective.score(r.reward, r.goal) - theirs.get(r.seed, mean) for r in candidate.rollouts
        ]
        spread = math.sqrt(fmean((score - mean) ** 2 for score in theirs.values()))
        if not any(leads) and (len(leads) >= 4 or not spread):
            return False
        # A whole race for a trifling gain would starve the generators of steps.
        plain = max(objective.of(c) for c in self.finishers[:2])
        negligible = NEGLIGIBLE_GAIN * abs(objective.of(leader) - plain)
        return fmean(leads) + 0.7 * spread / math.sqrt(len(leads)) >= negligible
