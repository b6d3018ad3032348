"""Shares the steps for one objective among the methods, giving more to whichever is gaining."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from rlvet.search import survey
from rlvet.search.methods import archive, evolved, learners, patterns, planning, rewiring
from rlvet.search.objectives import Objective
from rlvet.search.player import OutOfSteps
from rlvet.search.policies import Feedback
from rlvet.search.pool import Pool

# A gain counts when it is this share of the way from the baseline to the best so far.
GOAL_GAIN, REWARD_GAIN = 0.05, 0.01
PATIENCE_EPISODES, PATIENCE_PER_WEIGHT, PATIENCE_STEPS = 400, 50, 40_000
IDLE_TURN_COST = 10
LAGGING = 0.85
FEWEST_EPISODES, EPISODES_PER_WEIGHT = 100, 12


@dataclass
class Arm:
    name: str
    turns: Iterator[None]
    weight: float
    patient: bool = False  # Slow to start, so lagging says little.
    turns_taken: int = 0
    clock: float = 0.0  # Steps used, over the weight that it had when it used them.
    credit: float = 0.0
    record: float = -math.inf


class Campaign:
    """The search for one objective. It can be run again, and carries on where it stopped."""

    def __init__(
        self, pool: Pool, planner: planning.Planner, objective: Objective, baseline: float
    ) -> None:
        self._pool, self._planner, self._player = pool, planner, pool.player
        self.objective, self._baseline = objective, baseline
        if objective not in pool.objectives:
            pool.objectives.append(objective)
        self._arms = _arms(pool, planner, objective)
        self._weights = Feedback.weight_count(pool.player.actions, pool.player.observations, 0)
        self.methods: list[str] = []
        self.spent = self.episodes = 0
        self._mark = pool.best(objective).score(objective)
        self._gained_at = (0, 0)
        self._history = [(0, self._mark)]

    @property
    def thorough(self) -> bool:
        """Whether it has played enough, for a problem of this size, for a plateau to mean much."""
        if self._planner.exhaustive:
            return self.episodes >= FEWEST_EPISODES
        enough = self.episodes >= FEWEST_EPISODES + EPISODES_PER_WEIGHT * self._weights
        return enough and self._player.observations.complete

    @property
    def late_gain(self) -> float:
        """The share of its lead over the baseline that came in the second half of the search."""
        best = self._pool.best(self.objective).score(self.objective)
        halfway = max(score for spent, score in self._history if spent <= self.spent / 2)
        return (best - halfway) / (best - self._baseline) if best > self._baseline else 0.0

    def run(
        self, allowance: float, patience: float = 1.0, done: Callable[[], bool] = lambda: False
    ) -> None:
        """Search until the allowance is spent or nothing has been gained for a good while."""
        until = self.spent + allowance
        # Another search may have found something since, which this one can now build on.
        self._note_gain()
        with suppress(OutOfSteps):
            while self._arms and self.spent < until and not (self._stalled(patience) or done()):
                self._turn(min(self._arms, key=lambda arm: arm.clock))

    def _stalled(self, patience: float) -> bool:
        steps, episodes = self._gained_at
        waited = self.spent - steps >= max(steps, patience * PATIENCE_STEPS)
        wait = PATIENCE_EPISODES + PATIENCE_PER_WEIGHT * min(self._weights, 50)
        if self._planner.applies:
            wait = PATIENCE_EPISODES
        return waited and self.episodes - episodes >= patience * wait

    def _turn(self, arm: Arm) -> None:
        pool, player, objective = self._pool, self._player, self.objective
        spent, episodes, known = player.spent, player.episodes, len(pool.candidates)
        try:
            next(arm.turns)
        except StopIteration:
            self._arms.remove(arm)
        finally:
            cost = player.spent - spent
            self.spent += cost
            self.episodes += player.episodes - episodes
            if cost and arm.name not in self.methods:
                self.methods.append(arm.name)
        # A policy that is already known costs no steps, and the search must still come to an end.
        if not cost:
            player.idle_turns += IDLE_TURN_COST
            self.spent += IDLE_TURN_COST
        if player.spent >= player.ceiling:
            raise OutOfSteps

        if offered := pool.candidates[known:]:
            own = max(candidate.score(objective) for candidate in offered)
            # A method that is catching up deserves steps too, if fewer than one that leads.
            arm.credit = 0.7 * arm.credit + (-math.inf < arm.record < own - self._notable())
            arm.record = max(arm.record, own)
        arm.credit += 2 * self._note_gain()
        arm.turns_taken += 1
        urgency = self._standing(arm) * (1 + arm.credit)
        arm.clock += (cost or IDLE_TURN_COST) / (arm.weight * urgency)

    def _standing(self, arm: Arm) -> float:
        """More for the method in the lead, and less for one that has had its chance and lags."""
        leader = self._pool.best(self.objective)
        if leader.method == arm.name:
            return 2.0
        gained = leader.score(self.objective) - self._baseline
        lagging = arm.record < self._baseline + LAGGING * gained
        return 0.3 if lagging and arm.turns_taken > 3 and not arm.patient else 1.0

    def _notable(self) -> float:
        best = self._pool.best(self.objective).score(self.objective)
        return (GOAL_GAIN if self.objective.for_goal else REWARD_GAIN) * abs(best - self._baseline)

    def _note_gain(self) -> bool:
        best = self._pool.best(self.objective).score(self.objective)
        if best > self._history[-1][1]:
            self._history.append((self.spent, best))
        if best <= self._mark + self._notable():
            return False
        self._mark, self._gained_at = best, (self.spent, self.episodes)
        return True


def _arms(pool: Pool, planner: planning.Planner, objective: Objective) -> list[Arm]:
    player = pool.player
    families = [
        (evolved.constant(player), 0.7),
        (evolved.feedback(player, evolved.HIDDEN_UNITS), 1.0),
        (evolved.waves(player), 1.0),
    ]
    if player.arena.repeatable:
        families.append((evolved.sequences(player), 0.5))
    linear, opposed = evolved.feedback(player), []
    if objective.side < 0:
        # Going backwards lies beyond standing still, where a search that only drops the goal stops.
        pool.objectives.append(objective.unbounded())
        backwards = evolved.evolve(pool, objective.unbounded(), linear)
        opposed.append(Arm(linear.name, backwards, 3.0, patient=True))
    return [
        *opposed,
        Arm(planning.METHOD, planner.search(objective), 8.0, patient=True),
        Arm(linear.name, evolved.evolve(pool, objective, linear), 4.0, patient=True),
        Arm(survey.METHOD, patterns.patterns(pool, objective), 1.5),
        *(Arm(f.name, evolved.evolve(pool, objective, f), weight) for f, weight in families),
        Arm(rewiring.METHOD, rewiring.rewire(pool, objective), 2.5, patient=True),
        Arm(archive.METHOD, archive.archive(pool, objective), 1.5),
        Arm(learners.METHOD, learners.learn(pool, objective), 0.5),
    ]
