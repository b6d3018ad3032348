"""Shares the steps for one objective among the generators, giving more to whichever is gaining."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rlvet.core.budget import OutOfBudget
from rlvet.search.with_spaces import baselines
from rlvet.search.with_spaces.generators import (
    archive,
    evolved,
    learners,
    open_loop,
    planning,
    rewiring,
)
from rlvet.search.with_spaces.objectives import Objective
from rlvet.search.with_spaces.policies import FeedbackPolicy
from rlvet.search.with_spaces.race import SpaceRace

# A gain counts when it is this share of the way from the baseline to the best so far.
GOAL_GAIN, REWARD_GAIN = 0.05, 0.01
PATIENCE_EPISODES, PATIENCE_PER_WEIGHT, PATIENCE_STEPS = 400, 50, 40_000
IDLE_TURN_COST = 10
LAGGING = 0.85
FEWEST_EPISODES, EPISODES_PER_WEIGHT = 100, 12


@dataclass
class ScheduledGenerator:
    """The generator with the fewest `weighted_steps` has the next turn."""

    name: str
    turns: Iterator[object]
    weight: float
    patient: bool = False  # Slow to start, so lagging says little.
    turns_taken: int = 0
    weighted_steps: float = 0.0  # Steps used, over the weight that it had when it used them.
    credit: float = 0.0
    record: float = -math.inf


class ObjectiveSearch:
    """The search for one objective. It can be run again, and carries on where it stopped."""

    def __init__(
        self, race: SpaceRace, planner: planning.Planner, objective: Objective, baseline: float
    ) -> None:
        self._race, self._planner, self._player = race, planner, race.player
        self.objective, self._baseline = objective, baseline
        if objective not in race.objectives:
            race.objectives.append(objective)
        self._generators = _generators(race, planner, objective)
        self._weights = FeedbackPolicy.weight_count(
            race.player.actions, race.player.observations, 0
        )
        self.methods: list[str] = []
        self.spent = self.episodes = 0
        self._mark = objective.of(race.best(objective))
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
        best = self.objective.of(self._race.best(self.objective))
        halfway = max(score for spent, score in self._history if spent <= self.spent / 2)
        return (best - halfway) / (best - self._baseline) if best > self._baseline else 0.0

    def run(
        self, allowance: float, patience: float = 1.0, done: Callable[[], bool] = lambda: False
    ) -> None:
        """Search until the allowance is spent or nothing has been gained for a good while."""
        until = self.spent + allowance
        # Another search may have found something since, which this one can now build on.
        self._note_gain()
        with self._player.stage():
            while (
                self._generators and self.spent < until and not (self._stalled(patience) or done())
            ):
                self._turn(min(self._generators, key=lambda generator: generator.weighted_steps))

    def _stalled(self, patience: float) -> bool:
        steps, episodes = self._gained_at
        waited = self.spent - steps >= max(steps, patience * PATIENCE_STEPS)
        wait = PATIENCE_EPISODES + PATIENCE_PER_WEIGHT * min(self._weights, 50)
        if self._planner.applies:
            wait = PATIENCE_EPISODES
        return waited and self.episodes - episodes >= patience * wait

    def _turn(self, generator: ScheduledGenerator) -> None:
        race, player, objective = self._race, self._player, self.objective
        spent, episodes, known = player.budget.spent, player.episodes, len(race.candidates)
        try:
            next(generator.turns)
        except StopIteration:
            self._generators.remove(generator)
        finally:
            cost = player.budget.spent - spent
            self.spent += cost
            self.episodes += player.episodes - episodes
            if cost and generator.name not in self.methods:
                self.methods.append(generator.name)
        # A policy that is already known costs no steps, and the search must still come to an end.
        if not cost:
            player.budget.count(IDLE_TURN_COST)
            self.spent += IDLE_TURN_COST
        if player.budget.steps_left <= 0:
            raise OutOfBudget(player.budget)

        if offered := race.candidates[known:]:
            own = max(objective.of(candidate) for candidate in offered)
            # A generator that is catching up deserves steps too, if fewer than one that leads.
            generator.credit = 0.7 * generator.credit + (
                -math.inf < generator.record < own - self._notable()
            )
            generator.record = max(generator.record, own)
        generator.credit += 2 * self._note_gain()
        generator.turns_taken += 1
        urgency = self._standing(generator) * (1 + generator.credit)
        generator.weighted_steps += (cost or IDLE_TURN_COST) / (generator.weight * urgency)

    def _standing(self, generator: ScheduledGenerator) -> float:
        """More for the generator in the lead, and less for one that has had its chance and lags."""
        leader = self._race.best(self.objective)
        if leader.method == generator.name:
            return 2.0
        gained = self.objective.of(leader) - self._baseline
        lagging = generator.record < self._baseline + LAGGING * gained
        return 0.3 if lagging and generator.turns_taken > 3 and not generator.patient else 1.0

    def _notable(self) -> float:
        best = self.objective.of(self._race.best(self.objective))
        return (GOAL_GAIN if self.objective.for_goal else REWARD_GAIN) * abs(best - self._baseline)

    def _note_gain(self) -> bool:
        best = self.objective.of(self._race.best(self.objective))
        if best > self._history[-1][1]:
            self._history.append((self.spent, best))
        if best <= self._mark + self._notable():
            return False
        self._mark, self._gained_at = best, (self.spent, self.episodes)
        return True


def _generators(
    race: SpaceRace, planner: planning.Planner, objective: Objective
) -> list[ScheduledGenerator]:
    player = race.player
    families = [
        (evolved.constant(player), 0.7),
        (evolved.feedback(player, evolved.HIDDEN_UNITS), 1.0),
        (evolved.waves(player), 1.0),
    ]
    if player.repeatable:
        families.append((evolved.sequences(player), 0.5))
    linear, opposed = evolved.feedback(player), []
    if objective.side < 0:
        # Going backwards lies beyond standing still, where a search that only drops the goal stops.
        race.objectives.append(objective.unbounded())
        backwards = evolved.evolve(race, objective.unbounded(), linear)
        opposed.append(ScheduledGenerator(linear.name, backwards, 3.0, patient=True))
    return [
        *opposed,
        ScheduledGenerator(planning.METHOD, planner.search(objective), 8.0, patient=True),
        ScheduledGenerator(linear.name, evolved.evolve(race, objective, linear), 4.0, patient=True),
        ScheduledGenerator(baselines.METHOD, open_loop.patterns(race, objective), 1.5),
        *(
            ScheduledGenerator(f.name, evolved.evolve(race, objective, f), weight)
            for f, weight in families
        ),
        ScheduledGenerator(rewiring.METHOD, rewiring.rewire(race, objective), 2.5, patient=True),
        ScheduledGenerator(archive.METHOD, archive.archive(race, objective), 1.5),
        ScheduledGenerator(learners.METHOD, learners.learn(race, objective), 0.5),
    ]
