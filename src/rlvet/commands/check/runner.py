"""Gives each free worker a job, and takes the results in the plan's order.

A job that starts out of turn assumes that those before it will change nothing that it is told. If
one does, the work after it is dropped, so every result is the one that a single worker would get.
That job is also run again alone, as the other workers may have been the cause.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from rlvet.adapters.base import ServerBusy
from rlvet.commands.check.plan import PlannedJob
from rlvet.commands.check.schedule import OVERRUN, Schedule
from rlvet.commands.check.state import AuditState, is_excused, rule_for, steers_later_jobs
from rlvet.commands.check.tasks import HelpTheSearch, RunJob
from rlvet.commands.check.worker_pool import DISTURBED, WorkerPool
from rlvet.commands.inspection import with_short_start_timeout
from rlvet.commands.replay_task import violation_of
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError
from rlvet.core.events import ViolationSeen
from rlvet.core.report import Status
from rlvet.rules.rule import Stage
from rlvet.runtime.background_worker import BackgroundWorker, RunningTask, start_helping
from rlvet.runtime.death import TaskOverran, WorkerDied, WorkerLost

_MOST_STARTS = 3  # How often one job may be started.


@dataclass(eq=False)
class Attempt:
    planned: PlannedJob
    worker: BackgroundWorker
    running: RunningTask[bool]
    share: float  # The seconds that it should take.
    was_concurrent: bool  # Other workers had instances at the time.
    is_charged: bool = False  # To its family, once it has ended.

    @property
    def death(self) -> WorkerDied | None:
        """Unless its job may well kill a sound simulator."""
        error = self.running.future.exception() if self.running.is_done else None
        if isinstance(error, WorkerDied) and not is_excused(self.planned.job, error):
            return error
        return None

    @property
    def violations(self) -> list[ViolationSeen]:
        seen = [event for event in self.running.events if isinstance(event, ViolationSeen)]
        if death := self.death:
            seen.append(ViolationSeen(rule_for(death).name, violation_of(death)))
        return seen

    @property
    def affects_later_jobs(self) -> bool:
        error = self.running.future.exception()
        failed = error is not None and not isinstance(error, TaskOverran | WorkerDied)
        return failed or bool(self.death) or any(map(steers_later_jobs, self.running.events))


class Runner:
    def __init__(self, pool: WorkerPool, schedule: Schedule, state: AuditState) -> None:
        self._pool, self._schedule, self._state = pool, schedule, state
        self._place = 0  # In the plan, of the job whose result is to be taken next.
        self._attempts: dict[int, Attempt] = {}  # By place, until they are taken.
        self._helping: dict[tuple[Attempt, BackgroundWorker], RunningTask[None] | None] = {}
        self._steps = Counter[int]()
        self._seen_concurrently: dict[int, list[ViolationSeen]] = {}
        self.thrown_away: list[ViolationSeen] = []  # Seen beside others, in work done again.
        self.own_failures: list[str] = []

    @property
    def steps(self) -> int:
        """Work that was thrown away does not count."""
        return self._steps.total() + sum(each.running.steps for each in self._attempts.values())

    @property
    def progress(self) -> tuple[str, float]:
        """What is going on, and the share of the steps that is done."""
        jobs, attempts = self._schedule.jobs, self._attempts.values()
        done = sum(planned.steps for planned in jobs[: self._place])
        done += sum(min(each.running.steps, each.planned.steps) for each in attempts)
        names = {each.planned.job.name: None for each in attempts if not each.running.is_done}
        return ", ".join(names), done / (sum(planned.steps for planned in jobs) or 1)

    def run(self) -> None:
        while self._place < len(self._schedule.jobs) or self._schedule.add_exploration():
            self._take(self._place)
            self._place += 1
        for helping in filter(None, self._helping.values()):
            self._pool.await_end(helping)

    def run_the_short_jobs_again(self) -> None:
        """Replace their results while time lasts. The pool must be down to one worker."""
        for place, planned in enumerate(self._schedule.jobs):
            if not self._schedule.has_time_for_a_job:
                self._schedule.budget.timed_out = True
            elif planned.job.stage < Stage.TRAINING:
                self._forget(place)
                self._take(place)
        self._state.recount()

    def salvage(self) -> None:
        """Keep what the unfinished jobs had told. Call it once their workers have ended."""
        for place, attempt in sorted(self._attempts.items()):
            self._state.note(place, attempt.running.events)
        self._state.recount()

    def saw_concurrently(self, matches: Callable[[ViolationSeen], bool]) -> list[int]:
        """Return the places of the jobs that, beside other workers, saw such a thing."""
        return [place for place, seen in self._seen_concurrently.items() if any(map(matches, seen))]

    def run_again(self, place: int) -> None:
        """Replace a job's results. The pool must be down to one worker."""
        self.thrown_away += self._seen_concurrently[place]
        self._forget(place)
        self._see_through(place)
        self._state.recount()

    def _forget(self, place: int) -> None:
        self._seen_concurrently.pop(place, None)
        self._steps.pop(place, None)
        self._state.retract(place)

    def _take(self, place: int) -> None:
        job = self._schedule.jobs[place].job
        if obstacle := self._state.obstacle(job):
            self._state.conclude(place, job, *obstacle)
        else:
            self._see_through(place)
        self._state.learn_from_job(job)

    def _see_through(self, place: int) -> None:
        alone = False
        for restarts in range(_MOST_STARTS):
            attempt = self._result(place, restarts, alone=alone)
            if attempt and attempt.was_concurrent and attempt.affects_later_jobs:
                alone = True
                self._pool.halt()
                self._drop(lambda _: True)
                # The cap on memory is on a worker's own size.
                if not (attempt.death and attempt.death.fault.kind is FaultKind.OUT_OF_MEMORY):
                    self.thrown_away += attempt.violations
                    attempt = self._result(place, restarts, alone=True)
                    if attempt and not attempt.affects_later_jobs:
                        self._pool.use_one_worker(DISTURBED)
            if attempt is None or not self._accept(place, attempt):
                return

    def _drop(self, matches: Callable[[Attempt], bool]) -> None:
        for place in [place for place, each in self._attempts.items() if matches(each)]:
            self.thrown_away += self._attempts.pop(place).violations

    def _result(self, place: int, restarts: int, *, alone: bool) -> Attempt | None:
        """Wait for a job, and meanwhile keep the others busy. Returns None if time has run out."""
        pool, state = self._pool, self._state
        while True:
            if pool.is_growing:  # The lead goes on, as it is the one that will show the leak.
                self._drop(lambda each: each.worker is not pool.lead and not each.running.is_done)
                pool.use_one_worker("its memory keeps growing")
            for each in self._attempts.values():
                if each.running.is_done and not each.is_charged:
                    each.is_charged = True
                    self._schedule.spent[each.planned.family] += each.running.seconds
            if place in self._attempts and self._attempts[place].is_charged:
                return self._attempts.pop(place)
            is_shared = not alone and pool.size > 1
            if place not in self._attempts and pool.lead.is_idle:
                if not self._start(pool.lead, place, restarts, is_shared):
                    return None
            elif is_shared and pool.lead.is_idle:
                self._start_another(pool.lead, min)
            for helper in pool.idle_helpers(state.traits, state.limits) if is_shared else ():
                self._start_another(helper, self._longest)
            pool.await_any(each.running for each in self._attempts.values() if not each.is_charged)

    def _waiting(self) -> list[int]:
        jobs, later = self._schedule.jobs, range(self._place, len(self._schedule.jobs))
        return [p for p in later if not (p in self._attempts or self._state.obstacle(jobs[p].job))]

    def _longest(self, places: list[int]) -> int:
        """Helpers start with the long jobs, so that short ones can even out the end."""
        jobs, traits = self._schedule.jobs, self._state.traits
        return max(places, key=lambda p: jobs[p].job.seconds_for(jobs[p].steps, traits))

    def _start_another(self, worker: BackgroundWorker, choose: Callable[[list[int]], int]) -> None:
        if (self._waiting() or self._schedule.add_exploration()) and (waiting := self._waiting()):
            self._start(worker, choose(waiting), restarts=0, is_shared=True)
            return
        for each in self._attempts.values():
            if not each.running.is_done and (each, worker) not in self._helping:
                self._helping[each, worker] = self._help(each, worker)

    def _help(self, attempt: Attempt, worker: BackgroundWorker) -> RunningTask[None] | None:
        job, state = attempt.planned.job, self._state
        if not self._pool.can_help(job, state.traits):
            return None
        task = HelpTheSearch(state.names_for(job), state.traits_for(job))
        return start_helping(worker, task, attempt.worker, state.limits)

    def _start(self, worker: BackgroundWorker, place: int, restarts: int, is_shared: bool) -> bool:
        state, schedule, traits = self._state, self._schedule, self._state.traits
        planned, job = schedule.jobs[place], schedule.jobs[place].job
        under_way = defaultdict[str, float](float)
        for each in self._attempts.values():
            if not each.running.is_done:
                under_way[each.planned.family] += max(0.0, each.share - each.running.seconds)
        schedule.workers = self._pool.at_once
        waiting = [planned, *(schedule.jobs[other] for other in self._waiting() if other != place)]
        must_verify = state.results.has_episodes_to_replay
        steps, share, seconds = schedule.allot(waiting, under_way, must_verify=must_verify)
        if seconds <= 0 and job.steps:
            schedule.note_steps(planned, 0)
            return False
        steps, seed = min(steps, traits.most_steps or steps), planned.seed + restarts
        names, own_traits = state.names_for(job), state.traits_for(job)
        is_risky = job.stage is Stage.RISKY
        running = worker.start(
            RunJob(job.name, names, seed, steps, max(seconds, 0.5), own_traits),
            with_short_start_timeout(state.limits, traits) if is_risky else state.limits,
            give_up_at=schedule.budget.deadline + OVERRUN + 2 * traits.start_seconds,
            in_new_worker=job.needs_new_worker(traits)
            or worker.process.steps + steps > (traits.most_steps or inf),
        )
        self._attempts[place] = Attempt(planned, worker, running, share, is_shared)
        return True

    def _accept(self, place: int, attempt: Attempt) -> bool:
        """Record an attempt. Return whether the job is worth starting again."""
        job, running, state = attempt.planned.job, attempt.running, self._state
        state.note(place, running.events)
        self._steps[place] += running.steps
        if attempt.was_concurrent:
            self._seen_concurrently[place] = attempt.violations
        is_whole = True
        try:
            is_whole = running.future.result()
        except TaskOverran:
            is_whole = False
        except WorkerLost as loss:
            state.conclude(place, job, Status.INCONCLUSIVE, str(loss))
        except ServerBusy as refusal:
            state.learn_from_refusal(refusal)
            state.conclude(place, job, Status.INCONCLUSIVE, str(refusal))
        except InternalError as error:
            self.own_failures.append(str(error))
            reason = f"rlvet itself failed here: {str(error).strip().splitlines()[-1]}"
            state.conclude(place, job, Status.INCONCLUSIVE, reason)
            self._pool.lead.end_process()
        except WorkerDied as death:
            return state.survive(place, job, death)
        if not is_whole:
            self._schedule.budget.timed_out = True
            self._schedule.note_steps(attempt.planned, running.steps)
        return False
