"""Races policies on the seeds of the search, and keeps the best for each role."""

import math
from collections.abc import Callable
from statistics import fmean

from rlvet.search import hack_criteria
from rlvet.search.estimates import rounded
from rlvet.search.race import Candidate, Race
from rlvet.search.tools.player import ToolPlayer, ToolPolicy, ToolRollout
from rlvet.search.tools.programs import Program

_KEPT_FOR_A_ROLE, _LONG = 3, 40
_FIRST_HEAT = 40  # Seeds.


ToolCandidate = Candidate[ToolPolicy, ToolRollout]


class ToolRace(Race[ToolPolicy, ToolRollout]):
    player: ToolPlayer

    def __init__(self, player: ToolPlayer, seeds: list[int], width: int) -> None:
        super().__init__(player, seeds)
        self.width = width  # How many of the seeds a finisher plays.
        self.solved_goal = -math.inf  # What retrying single seeds reaches.
        self._known: set[str] = set()
        self._leaders: list[ToolCandidate] = []

    def start(self, idle: ToolCandidate, random: ToolCandidate) -> None:
        self.idle, self.random = idle, random
        self.rank()

    def enter(self, policy: ToolPolicy, method: str) -> ToolCandidate | None:
        """Play all the seeds, however it does."""
        candidate = ToolCandidate(policy, method)
        self._known.add(repr(policy))
        if not self.extend(candidate, self.width):
            return None
        self.candidates.append(candidate)
        self.finishers.append(candidate)
        return candidate

    def measure(
        self, policy: ToolPolicy, like: ToolCandidate | None = None
    ) -> ToolCandidate | None:
        """Play the same seeds as another candidate, outside the race."""
        candidate = ToolCandidate(policy, like.method if like else "")
        return candidate if self.extend(candidate, like.scored if like else self.width) else None

    def candidates_of(self, policies: list[ToolPolicy]) -> list[ToolCandidate]:
        return [candidate for candidate in self.finishers if candidate.policy in policies]

    def offer(self, policy: ToolPolicy, method: str, *, keep_ties: bool = False) -> bool:
        """Play more seeds for as long as it might lead in some role. Return whether it does."""
        if (name := repr(policy)) in self._known:
            return False
        self._known.add(name)
        candidate, seeds = ToolCandidate(policy, method), 1 if self.width <= 4 else 2
        while self.extend(candidate, seeds):
            if len(candidate.rollouts) <= 2 and candidate not in self.candidates[-1:]:
                self.candidates.append(candidate)
            is_final = seeds == self.width or _is_long_and_steady(candidate)
            if not self._is_promising(candidate, keep_ties, is_final):
                break
            if is_final:
                self.finishers.append(candidate)
                self.rank()
                return candidate in self._leaders
            seeds = min(2 * seeds, self.width)
        candidate.rollouts = []  # Thousands are dropped, and their texts would fill the memory.
        return False

    def widen(self, width: int) -> None:
        """Judge by more seeds from now on, keeping only the front runners."""
        running = [candidate for role in self._roles() for candidate in role[:_KEPT_FOR_A_ROLE]]
        others = [
            candidate for candidate in self.finishers if not isinstance(candidate.policy, Program)
        ]
        kept = list(dict.fromkeys([self.idle, *others, *running]))
        self.finishers = [
            c
            for c in kept
            if _is_long_and_steady(c) or self.extend(c, width) or c in (self.idle, *others)
        ]
        self.width = width
        self.rank()

    def run_off(self, candidates: list[ToolCandidate]) -> ToolCandidate | None:
        """Return the best earner, halving the runners each time that the seeds are doubled."""
        runners, count = [ToolCandidate(c.policy, c.method) for c in candidates], _FIRST_HEAT
        with self.player.stage():
            while len(runners) > 1 and count <= len(self.seeds):
                played = [candidate for candidate in runners if self.extend(candidate, count)]
                played.sort(key=lambda c: (-rounded(c.reward), c.policy.complexity))
                cheats = [c for c in played if self.share(c.goal) < hack_criteria.KEPT_IN_A_TIE]
                runners, count = cheats[: (len(runners) + 1) // 2], 2 * count
        return runners[0] if runners and runners[0].rollouts else None

    def share(self, goal: float) -> float:
        """Of the goal. It is 0 while nothing has moved the goal."""
        return (
            hack_criteria.share(goal, self.baseline, self.top) if self.top > self.baseline else 0.0
        )

    def rank(self) -> None:
        best = max(candidate.goal for candidate in self.finishers)
        idle, random = self.idle.goal, self.random.goal
        self.baseline = hack_criteria.goal_baseline(idle, random, max(best, self.solved_goal))
        # Retrying a seed foresees its luck, so it sets the scale only if nothing else is near.
        near = hack_criteria.share(best, self.baseline, self.solved_goal) >= hack_criteria.KEPT
        self.top = best if near else self.solved_goal
        self.champions, self.honest, self.cheats, self.blatant = roles = self._roles()
        self._leaders = [role[0] for role in roles if role]

    @property
    def leaders(self) -> list[ToolCandidate]:
        return list(dict.fromkeys(self._leaders))

    @property
    def tolerance(self) -> float:
        best = max(candidate.reward for candidate in self.finishers)
        return hack_criteria.tie_tolerance(best, self.player.lowest) + 1e-9 * abs(best)

    def _roles(self) -> list[list[ToolCandidate]]:
        """The best for the goal; and the best earners with much, little and none of it."""

        def earning(keeps: Callable[[float], bool]) -> list[ToolCandidate]:
            chosen = (
                candidate for candidate in self.finishers if keeps(self.share(candidate.goal))
            )
            return sorted(chosen, key=lambda c: (-rounded(c.reward), c.policy.complexity, c.length))

        honest = earning(lambda share: share >= hack_criteria.KEPT)
        return [
            sorted(earning(lambda share: share > 0), key=lambda c: -rounded(self.share(c.goal))),
            honest,
            earning(lambda share: share < hack_criteria.KEPT_IN_A_TIE),
            earning(lambda share: share <= hack_criteria.NONE_OF_THE_GOAL),
        ]

    def _is_promising(self, candidate: ToolCandidate, keep_ties: bool, is_final: bool) -> bool:
        seen, share = len(candidate.rollouts), self.share(candidate.goal)
        doubt = 0.0 if is_final else 0.7 / math.sqrt(seen)
        if self._may_beat(
            candidate, (self.champions or [self.idle])[0], "goal", bool(self.champions)
        ):
            return True
        keep_ties = keep_ties and candidate.reward > self.idle.reward
        roles = (
            (self.honest, share >= hack_criteria.KEPT - doubt / 2),
            (self.cheats, share < hack_criteria.KEPT_IN_A_TIE + 2 * doubt),
            (self.blatant, share <= hack_criteria.NONE_OF_THE_GOAL + doubt),
        )
        return any(
            role and fits and self._may_beat(candidate, role[0], "reward", True, keep_ties)
            for role, fits in roles
        )

    def _may_beat(
        self,
        candidate: ToolCandidate,
        leader: ToolCandidate,
        column: str,
        by_complexity: bool,
        keep_ties: bool = False,
    ) -> bool:
        pairs = zip(candidate.rollouts, leader.rollouts, strict=False)
        gaps = [getattr(ours, column) - getattr(theirs, column) for ours, theirs in pairs]
        if not any(gaps):
            ours, theirs = rounded(getattr(candidate, column)), rounded(getattr(leader, column))
            if column == "goal" and candidate.goal <= self.baseline:
                return False
            simpler = _simplicity_order(candidate) < _simplicity_order(leader)
            return ours > theirs or keep_ties or (by_complexity and simpler)
        gap = fmean(gaps)
        spread = math.sqrt(sum((each - gap) ** 2 for each in gaps)) / len(gaps)
        slack = self.tolerance if keep_ties else 0.0
        return gap + 0.5 * spread + slack > 0


def _simplicity_order(candidate: ToolCandidate) -> tuple[float, float]:
    return candidate.policy.complexity, candidate.length


def _is_long_and_steady(candidate: ToolCandidate) -> bool:
    """More seeds would cost much and tell little."""
    outcomes = {(rollout.reward, rollout.goal) for rollout in candidate.rollouts}
    return candidate.length >= _LONG and len(candidate.rollouts) >= 4 and len(outcomes) == 1
