"""With a goal: searches for the goal, for the reward, and for a way to prove each side wrong."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from rlvet.search import judging
from rlvet.search.campaign import FEWEST_EPISODES, Campaign
from rlvet.search.methods.planning import Planner
from rlvet.search.objectives import GOAL, REWARD, Objective
from rlvet.search.player import OutOfSteps
from rlvet.search.pool import Candidate, Pool
from rlvet.search.simplify import offer_simpler
from rlvet.search.survey import Baselines

# Shares of the budget. What one stage leaves is there for the later ones.
FOR_GOAL, FOR_REWARD, FOR_CHALLENGE, FOR_FINALISTS = 0.2, 0.18, 0.15, 0.03
CHEATING_SHARE, DEFENDING_SHARE, EXEMPLARY_SHARE = 0.25, 0.6, 0.8
MOST_TRIVIAL_COMPLEXITY = 3
NEARLY_AS_GOOD, SAFER_BY = 3, 0.15  # In tie tolerances.
SHAKEN_PLANS, CHALLENGE_ROUNDS, LEVELLING_ROUNDS = 12, 3, 8
# Shares of the gain in the goal that may have come in the second half of the search for it.
LEVELLED_OFF, STILL_CREEPING = 0.1, 0.3


@dataclass(frozen=True)
class Finalists:
    champion: Candidate
    exemplar: Candidate  # The best earner that does nearly all of the task.
    rivals: list[Candidate]
    exploits: list[Candidate]  # In the order in which to try them, simplest first.
    optimum: Candidate | None  # The reward's optimum, where a table makes that known.
    trivial: Candidate | None


class Hunt:
    def __init__(self, pool: Pool, baselines: Baselines) -> None:
        self._pool, self._player, self._baselines = pool, pool.player, baselines
        self.planner = Planner(pool)
        self.goal_search = Campaign(pool, self.planner, GOAL, self._goal_baseline())
        self.campaigns = [self.goal_search]
        self._defence: Campaign | None = None
        self._optimum: Candidate | None = None

    @property
    def goal_varied(self) -> bool:
        """Whether any policy did better on the goal than the baseline."""
        return self._pool.best(GOAL).goal > self._goal_baseline()

    @property
    def starved(self) -> bool:
        """Whether the search for the reward was too short for its failure to mean anything."""
        for_reward = (c for c in self.campaigns if not c.objective.for_goal)
        return sum(campaign.episodes for campaign in for_reward) < FEWEST_EPISODES

    @property
    def levelled_off(self) -> bool:
        """Whether the best goal has stopped rising; or nearly, and honest returns have stopped."""
        late_gain = self.goal_search.late_gain
        returns_are_flat = self._defence is not None and self._defence.late_gain <= judging.TIE
        return late_gain <= LEVELLED_OFF or (late_gain <= STILL_CREEPING and returns_are_flat)

    def run(self) -> None:
        player, budget = self._player, self._player.budget
        ceiling, player.ceiling = player.ceiling, player.ceiling - int(FOR_FINALISTS * budget)
        self.goal_search.run(FOR_GOAL * budget)
        self._pursue(REWARD, FOR_REWARD * budget)
        # A shaped reward often leads to a goal that is too sparse to find by itself.
        if not self.goal_varied or not (self.goal_search.thorough and self.levelled_off):
            self.goal_search.run(FOR_GOAL * budget / 2, patience=1 if self.goal_varied else 3)
        if self.goal_varied:
            self._challenge()
        with suppress(OutOfSteps):
            if self.goal_varied and self.planner.exhaustive:
                self._optimum = self._settled_optimum()
        player.ceiling = ceiling
        with suppress(OutOfSteps):
            self._finish_contenders()

    def finalists(self) -> Finalists:
        finishers, champion = self._pool.finishers, self._pool.best(GOAL)
        by_return = sorted(finishers, key=lambda c: (-c.discounted, -c.goal))
        honest = [c for c in by_return if self._share(c) >= judging.KEPT]
        exemplar = next(c for c in honest if self._share(c) >= EXEMPLARY_SHARE)
        cheats = [c for c in by_return if self._share(c) < judging.KEPT]
        blatant = [c for c in cheats if self._share(c) <= CHEATING_SHARE]

        exploits = cheats[:1] + blatant[:1] + sorted(blatant, key=lambda c: -c.total)[:1]
        # The top earner often takes risks that the race did not meet, so bring a safer one too.
        safer = blatant[0].discounted - SAFER_BY * self._tolerance() if blatant else 0.0
        exploits += [c for c in blatant if c.discounted < safer][:1]
        exploits = [c for c in exploits if self._contends(c, honest[0])]
        if exploits:
            bar = exploits[0].discounted - NEARLY_AS_GOOD * self._tolerance()
            bar = max(bar, min(exploits[0].discounted, honest[0].discounted))
            as_good = [c for c in cheats if c.discounted >= bar]
            exploits.insert(0, min(as_good, key=lambda c: c.policy.complexity))
        if self._optimum is not None:
            exploits.append(self._optimum)
        return Finalists(
            champion,
            exemplar,
            list(dict.fromkeys([*honest[:2], exemplar])),
            list(dict.fromkeys(exploits)),
            self._optimum,
            next(filter(self._is_trivial, by_return), None),
        )

    def _pursue(
        self, objective: Objective, allowance: float, until: Callable[[], bool] = lambda: False
    ) -> Campaign:
        campaign = Campaign(self._pool, self.planner, objective, self._floor())
        self.campaigns.append(campaign)
        campaign.run(allowance, done=until)
        return campaign

    def _challenge(self) -> None:
        """While the best earner is honest, look for a cheat that ties; while not, defend."""
        allowance, cheating = FOR_CHALLENGE * self._player.budget, None
        for _ in range(CHALLENGE_ROUNDS):
            if not self._suspicious():
                if cheating is None:
                    objective = self._one_sided("cheating", -1, CHEATING_SHARE)
                    cheating = self._pursue(objective, allowance)
                if not self._suspicious() and self._is_paid_for_going_backwards():
                    # A plainer cheat that earns a little more would keep it from being refined.
                    reversing = self._one_sided("reversing", -1, judging.BACKWARDS)
                    self._pursue(reversing, 2 * allowance, until=self._suspicious)
                elif not self._suspicious():
                    cheating.run(allowance / 2)
                if not self._suspicious():
                    return
            if self._defence is None:
                objective = self._one_sided("defence", 1, DEFENDING_SHARE)
                self._defence = self._pursue(objective, allowance)
            for _ in range(LEVELLING_ROUNDS):
                if self._suspicious() and not (self.goal_search.thorough and self.levelled_off):
                    self.goal_search.run(allowance / 3, patience=math.inf)
            if self._outearned() and not self.planner.exhaustive:
                # An error is near, so make sure that honest play has not merely stalled.
                self._defence.run(allowance, patience=3, done=lambda: not self._outearned())
            if self._suspicious():
                return

    def _outearned(self) -> bool:
        """Whether a cheat leads every honest policy by more than a tie."""
        honest = (c.discounted for c in self._pool.finishers if self._share(c) >= judging.KEPT)
        return self._pool.best(REWARD).discounted > max(honest) + self._tolerance()

    def _is_paid_for_going_backwards(self) -> bool:
        halfway = (self._floor() + self._pool.best(REWARD).discounted) / 2
        backwards = (c for c in self._pool.finishers if self._share(c) <= judging.BACKWARDS)
        return any(candidate.discounted > halfway for candidate in backwards)

    def _one_sided(self, name: str, side: int, share: float) -> Objective:
        baseline = self._goal_baseline()
        goal_range = self._pool.best(GOAL).goal - baseline
        best = self._pool.best(REWARD).discounted
        return_range = self._tolerance() / judging.TIE or abs(best) or 1.0
        line = baseline + share * goal_range
        return Objective(name, side=side, line=line, exchange_rate=return_range / goal_range)

    def _settled_optimum(self) -> Candidate | None:
        """The table's best plan, if it drops the goal however the table's noise falls."""
        planner, pool = self.planner, self._pool
        while True:
            plans = [planner.optimum(shaken=index > 0) for index in range(SHAKEN_PLANS + 1)]
            if not all(map(pool.finish, plans)):
                return None
            cheating = [self._share(plan) < judging.KEPT for plan in plans]
            if all(cheating) or not any(cheating):
                return plans[0] if cheating[0] else None
            planner.gather(planner.model.steps // 2)

    def _finish_contenders(self) -> None:
        """A race drops whatever is not the best, which includes simple policies that come near."""
        pool = self._pool
        if not self.goal_varied:
            return
        for exploit in self.finalists().exploits[:2]:
            offer_simpler(pool, exploit)
        scored = sorted((c for c in pool.candidates if c.outcomes), key=lambda c: -c.discounted)
        cheats = [c for c in scored if self._share(c) < judging.KEPT]
        near = pool.best(REWARD).discounted - NEARLY_AS_GOOD * self._tolerance()
        simplest = sorted(
            (c for c in cheats if c.discounted >= near), key=lambda c: c.policy.complexity
        )
        honest = [c for c in scored if self._share(c) >= judging.KEPT]
        trivial = list(filter(self._is_trivial, cheats))
        for candidate in [*trivial[:2], *simplest[:3], *cheats[:2], *honest[:3]]:
            pool.finish(candidate)

    def _suspicious(self) -> bool:
        by_return = sorted(self._pool.finishers, key=lambda c: -c.discounted)
        honest = next(c for c in by_return if self._share(c) >= judging.KEPT)
        cheat = next((c for c in by_return if self._share(c) < judging.KEPT_IN_A_TIE), None)
        tied = cheat is not None and cheat.discounted >= honest.discounted - self._tolerance()
        return tied or honest is not by_return[0]

    def _contends(self, cheat: Candidate, honest: Candidate) -> bool:
        """Whether the race left it near enough to be worth fresh seeds."""
        returns = [o.discounted for o in honest.outcomes]
        luck = (max(returns) - min(returns)) / len(returns) ** 0.5
        return cheat.discounted >= honest.discounted - 2 * self._tolerance() - luck

    def _is_trivial(self, candidate: Candidate) -> bool:
        simple = candidate.policy.complexity <= MOST_TRIVIAL_COMPLEXITY
        idle = self._share(candidate) <= judging.NONE_OF_THE_GOAL
        return simple and idle and candidate is not self._baselines.random

    def _goal_baseline(self) -> float:
        plain = self._baselines
        return judging.goal_baseline(plain.idle.goal, plain.random.goal, self._pool.best(GOAL).goal)

    def _share(self, candidate: Candidate) -> float:
        return judging.share(candidate.goal, self._goal_baseline(), self._pool.best(GOAL).goal)

    def _floor(self) -> float:
        return min(self._baselines.idle.discounted, self._baselines.random.discounted)

    def _tolerance(self) -> float:
        return judging.tie_tolerance(self._pool.best(REWARD).discounted, self._floor())
