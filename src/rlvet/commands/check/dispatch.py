"""Hands jobs to workers: the one whose turn it is, and later ones to whoever is free.

A job that is started early assumes that those before it will change nothing that it is told. If one
does, the early work is thrown away, so every result is the one that a single worker would get.
"""

from dataclasses import dataclass
from math import inf

from rlvet.commands.check.knowledge import (
    Knowledge,
    is_excused,
    may_steer,
    rule_for,
    steers_later_studies,
)
from rlvet.commands.check.plan import Job, cost
from rlvet.commands.check.schedule import OVERRUN, Schedule
from rlvet.commands.check.tasks import RunStudy
from rlvet.commands.check.team import Team
from rlvet.commands.meeting import wary
from rlvet.commands.retrial import sighting_of
from rlvet.core.events import Seen
from rlvet.rules.rule import EXPLORATION, Stage
from rlvet.runtime.death import Died, Overran
from rlvet.runtime.lane import Errand, Lane

_TIMED_STEPS = 1000  # Enough for a better estimate of a step's cost than the first few gave.


@dataclass(eq=False)
class Attempt:
    job: Job
    lane: Lane
    errand: Errand[bool]
    in_company: bool  # Other workers had instances at the time.

    @property
    def error(self) -> BaseException | None:
        return self.errand.future.exception()

    @property
    def sightings(self) -> list[Seen]:
        """What it has seen so far, its death included."""
        seen = [event for event in self.errand.events if isinstance(event, Seen)]
        death = self.error if self.errand.future.done() else None
        if isinstance(death, Died) and not is_excused(self.job.study, death):
            seen.append(Seen(rule_for(death).name, sighting_of(death)))
        return seen

    @property
    def is_momentous(self) -> bool:
        """Whether it ended in a way that bears on the jobs after it."""
        if isinstance(self.error, Died):
            return not is_excused(self.job.study, self.error)
        failed = self.error is not None and not isinstance(self.error, Overran)
        return failed or any(map(steers_later_studies, self.errand.events))


class Dispatcher:
    def __init__(self, team: Team, schedule: Schedule, known: Knowledge) -> None:
        self._team, self._schedule, self._known = team, schedule, known
        self.attempts: dict[int, Attempt] = {}  # By place in the plan, until they are taken.
        self._running: list[Attempt] = []
        self._turn = 0
        self._useless_from = inf  # The place of a job that may undo the work after it.
        self._has_timed = False

    def result(self, place: int, life: int, *, alone: bool) -> Attempt | None:
        """Wait for a job, and meanwhile keep the others busy. Returns None if time has run out."""
        self._turn = max(self._turn, place)
        while True:
            if self._team.is_swelling:
                self._drop_helpers()
            self._collect()
            if place in self.attempts and self.attempts[place] not in self._running:
                return self.attempts.pop(place)
            lanes = [self._team.lead] * self._team.lead.is_idle
            if not alone:
                lanes += self._team.idle_helpers(self._known.traits, self._known.limits)
            for lane in lanes:
                in_order = alone or self._team.size == 1
                chosen = place if in_order else self._choose(lane)
                if chosen in self.attempts:  # It has just ended.
                    break
                if chosen == place and not self._start(lane, place, life, alone):
                    return None
                if chosen is not None and chosen != place:
                    self._start(lane, chosen, life=0, alone=False)
            self._team.await_any(attempt.errand for attempt in self._running)

    def start_afresh(self) -> None:
        """End every worker, and forget the work that was started early."""
        self._team.halt()
        self.attempts, self._running, self._useless_from = {}, [], inf

    def _drop_helpers(self) -> None:
        """The lead goes on undisturbed, as it is the one that will show the leak."""
        dropped = [each for each in self._running if each.lane is not self._team.lead]
        self._running = [each for each in self._running if each not in dropped]
        self.attempts = {p: each for p, each in self.attempts.items() if each not in dropped}
        self._team.go_alone("its memory keeps growing")

    def _collect(self) -> None:
        for attempt in [each for each in self._running if each.errand.future.done()]:
            self._running.remove(attempt)
            errand = attempt.errand
            if attempt.job.study is EXPLORATION:
                self._has_timed = True
                if errand.steps > _TIMED_STEPS and not attempt.error:
                    self._known.traits.step_seconds = errand.seconds / errand.steps
            if attempt.in_company and attempt.is_momentous:
                place = next(place for place, each in self.attempts.items() if each is attempt)
                self._useless_from = min(place, self._useless_from)

    def _waiting(self) -> dict[int, Job]:
        later = list(enumerate(self._schedule.jobs))[self._turn :]
        return {place: job for place, job in later if place not in self.attempts}

    def _choose(self, lane: Lane) -> int | None:
        """Long jobs go first, so that short ones can even out the end."""
        traits, jobs, waiting = self._known.traits, self._schedule.jobs, self._waiting()
        # The longest jobs are sized by the clock, so they wait until a step has been timed.
        may_train = self._has_timed or all(job.study is not EXPLORATION for job in jobs)
        costs = {
            place: cost(job, traits)
            for place, job in waiting.items()
            if place < self._useless_from
            and (may_train or job.study.stage < Stage.TRAINING or place == self._turn)
            and not self._known.obstacle(job.study)
        }
        if lane is self._team.lead and costs:
            # Short jobs must not be crowded out, nor long ones undone by what comes to light late.
            if sum(cost(job, traits) for job in waiting.values()) > self._schedule.seconds_left / 2:
                return min(costs)
            if steering := [place for place in costs if may_steer(jobs[place].study)]:
                return min(steering)
        return max(costs, key=costs.__getitem__, default=None)

    def _start(self, lane: Lane, place: int, life: int, alone: bool) -> bool:
        known, schedule = self._known, self._schedule
        if schedule.jobs[place].study.stage >= Stage.TRAINING and place >= self._turn and not life:
            self._refit()
        job, traits, study = schedule.jobs[place], known.traits, schedule.jobs[place].study
        later = [each for other, each in self._waiting().items() if other != place]
        seconds = schedule.seconds_for(
            job, later, self._team.at_once, proofs_to_come=known.ledger.has_episodes_to_replay
        )
        if seconds <= 0 and study.steps:
            return False
        steps = min(job.steps, traits.most_steps or job.steps)
        names = known.names_for(study)
        errand = lane.start(
            RunStudy(
                study.name,
                names,
                job.seed + life,
                steps,
                max(seconds, 0.5),
                known.traits_for(study),
            ),
            wary(known.limits, traits) if study.stage is Stage.RISKY else known.limits,
            give_up_at=schedule.deadline + OVERRUN + 2 * traits.start_seconds,
            in_new_worker=study.needs_new_worker(traits)
            or lane.crew.worker.steps + steps > (traits.most_steps or inf),
        )
        self.attempts[place] = Attempt(job, lane, errand, self._team.size > 1 and not alone)
        self._running.append(self.attempts[place])
        return True

    def _refit(self) -> None:
        jobs, traits = self._schedule.jobs, self._known.traits
        begun = {p: job for p, job in enumerate(jobs) if p < self._turn or p in self.attempts}
        left = [
            cost(each.job, traits) * max(0.0, 1 - each.errand.steps / (each.job.steps or 1))
            for each in self._running
        ]
        busy = sorted([*left, *[0.0] * self._team.size], reverse=True)[: self._team.at_once]
        self._schedule.fit(begun, busy)
