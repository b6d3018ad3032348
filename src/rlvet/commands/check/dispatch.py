"""Hands jobs to workers: the one whose turn it is, and later ones to whoever is free.

A job that is started early assumes that those before it will change nothing that it is told. If one
does, the early work is thrown away, so every result is the one that a single worker would get.
"""

from dataclasses import dataclass
from math import inf

from rlvet.commands.check.plan import PlannedJob, cost
from rlvet.commands.check.schedule import OVERRUN, Schedule
from rlvet.commands.check.state import (
    AuditState,
    is_excused,
    may_steer,
    rule_for,
    steers_later_jobs,
)
from rlvet.commands.check.tasks import RunJob
from rlvet.commands.check.worker_pool import WorkerPool
from rlvet.commands.inspection import with_short_start_timeout
from rlvet.commands.replay_task import violation_of
from rlvet.core.events import ViolationSeen
from rlvet.rules.rule import EXPLORATION, Stage
from rlvet.runtime.background_worker import BackgroundWorker, RunningTask
from rlvet.runtime.death import TaskOverran, WorkerDied

_TIMED_STEPS = 1000  # Enough for a better estimate of a step's cost than the first few gave.


@dataclass(eq=False)
class Attempt:
    planned: PlannedJob
    worker: BackgroundWorker
    running: RunningTask[bool]
    was_concurrent: bool  # Other workers had instances at the time.

    @property
    def error(self) -> BaseException | None:
        return self.running.future.exception()

    @property
    def violations(self) -> list[ViolationSeen]:
        """What it has seen so far, its death included."""
        seen = [event for event in self.running.events if isinstance(event, ViolationSeen)]
        death = self.error if self.running.future.done() else None
        if isinstance(death, WorkerDied) and not is_excused(self.planned.job, death):
            seen.append(ViolationSeen(rule_for(death).name, violation_of(death)))
        return seen

    @property
    def affects_later_jobs(self) -> bool:
        """Whether it ended in a way that bears on the jobs after it."""
        if isinstance(self.error, WorkerDied):
            return not is_excused(self.planned.job, self.error)
        failed = self.error is not None and not isinstance(self.error, TaskOverran)
        return failed or any(map(steers_later_jobs, self.running.events))


class Dispatcher:
    def __init__(self, pool: WorkerPool, schedule: Schedule, state: AuditState) -> None:
        self._pool, self._schedule, self._state = pool, schedule, state
        self.attempts: dict[int, Attempt] = {}  # By place in the plan, until they are taken.
        self._running: list[Attempt] = []
        self._turn = 0
        self._useless_from = inf  # The place of a job that may undo the work after it.
        self._has_timed = False

    def result(self, place: int, restarts: int, *, alone: bool) -> Attempt | None:
        """Wait for a job, and meanwhile keep the others busy. Returns None if time has run out."""
        self._turn = max(self._turn, place)
        while True:
            if self._pool.is_growing:
                self._drop_helpers()
            self._collect()
            if place in self.attempts and self.attempts[place] not in self._running:
                return self.attempts.pop(place)
            workers = [self._pool.lead] * self._pool.lead.is_idle
            if not alone:
                workers += self._pool.idle_helpers(self._state.profile, self._state.limits)
            for worker in workers:
                in_order = alone or self._pool.size == 1
                chosen = place if in_order else self._choose(worker)
                if chosen in self.attempts:  # It has just ended.
                    break
                if chosen == place and not self._start(worker, place, restarts, alone):
                    return None
                if chosen is not None and chosen != place:
                    self._start(worker, chosen, restarts=0, alone=False)
            self._pool.await_any(attempt.running for attempt in self._running)

    def start_afresh(self) -> None:
        """End every worker, and forget the work that was started early."""
        self._pool.halt()
        self.attempts, self._running, self._useless_from = {}, [], inf

    def _drop_helpers(self) -> None:
        """The lead goes on undisturbed, as it is the one that will show the leak."""
        dropped = [each for each in self._running if each.worker is not self._pool.lead]
        self._running = [each for each in self._running if each not in dropped]
        self.attempts = {p: each for p, each in self.attempts.items() if each not in dropped}
        self._pool.use_one_worker("its memory keeps growing")

    def _collect(self) -> None:
        for attempt in [each for each in self._running if each.running.future.done()]:
            self._running.remove(attempt)
            running = attempt.running
            if attempt.planned.job is EXPLORATION:
                self._has_timed = True
                if running.steps > _TIMED_STEPS and not attempt.error:
                    self._state.profile.step_seconds = running.seconds / running.steps
            if attempt.was_concurrent and attempt.affects_later_jobs:
                place = next(place for place, each in self.attempts.items() if each is attempt)
                self._useless_from = min(place, self._useless_from)

    def _waiting(self) -> dict[int, PlannedJob]:
        later = list(enumerate(self._schedule.jobs))[self._turn :]
        return {place: planned for place, planned in later if place not in self.attempts}

    def _choose(self, worker: BackgroundWorker) -> int | None:
        """Long jobs go first, so that short ones can even out the end."""
        profile, jobs, waiting = self._state.profile, self._schedule.jobs, self._waiting()
        # The longest jobs are sized by the clock, so they wait until a step has been timed.
        may_train = self._has_timed or all(planned.job is not EXPLORATION for planned in jobs)
        costs = {
            place: cost(planned, profile)
            for place, planned in waiting.items()
            if place < self._useless_from
            and (may_train or planned.job.stage < Stage.TRAINING or place == self._turn)
            and not self._state.obstacle(planned.job)
        }
        if worker is self._pool.lead and costs:
            # Short jobs must not be crowded out, nor long ones undone by what comes to light late.
            if (
                sum(cost(planned, profile) for planned in waiting.values())
                > self._schedule.seconds_left / 2
            ):
                return min(costs)
            if steering := [place for place in costs if may_steer(jobs[place].job)]:
                return min(steering)
        return max(costs, key=costs.__getitem__, default=None)

    def _start(self, worker: BackgroundWorker, place: int, restarts: int, alone: bool) -> bool:
        state, schedule = self._state, self._schedule
        if (
            schedule.jobs[place].job.stage >= Stage.TRAINING
            and place >= self._turn
            and not restarts
        ):
            self._refit()
        planned, profile, job = schedule.jobs[place], state.profile, schedule.jobs[place].job
        later = [each for other, each in self._waiting().items() if other != place]
        seconds = schedule.seconds_for(
            planned, later, self._pool.at_once, must_verify=state.results.has_episodes_to_replay
        )
        if seconds <= 0 and job.steps:
            return False
        steps = min(planned.steps, profile.most_steps or planned.steps)
        names = state.names_for(job)
        running = worker.start(
            RunJob(
                job.name,
                names,
                planned.seed + restarts,
                steps,
                max(seconds, 0.5),
                state.profile_for(job),
                0 if profile.most_steps else schedule.cut_from(planned),
            ),
            with_short_start_timeout(state.limits, profile)
            if job.stage is Stage.RISKY
            else state.limits,
            give_up_at=schedule.budget.deadline + OVERRUN + 2 * profile.start_seconds,
            in_new_worker=job.needs_new_worker(profile)
            or worker.process.steps + steps > (profile.most_steps or inf),
        )
        self.attempts[place] = Attempt(planned, worker, running, self._pool.size > 1 and not alone)
        self._running.append(self.attempts[place])
        return True

    def _refit(self) -> None:
        jobs, profile = self._schedule.jobs, self._state.profile
        begun = {
            p: planned for p, planned in enumerate(jobs) if p < self._turn or p in self.attempts
        }
        left = [
            cost(each.planned, profile)
            * max(0.0, 1 - each.running.steps / (each.planned.steps or 1))
            for each in self._running
        ]
        busy = sorted([*left, *[0.0] * self._pool.size], reverse=True)[: self._pool.at_once]
        self._schedule.fit(begun, busy)
