"""Takes results in plan order, and believes no bad news that other workers may have caused."""

from collections.abc import Callable
from contextlib import suppress

from rlvet.adapters.base import ServerBusy
from rlvet.commands.check.dispatch import Attempt, Dispatcher
from rlvet.commands.check.schedule import Schedule
from rlvet.commands.check.state import AuditState, rule_for
from rlvet.commands.check.worker_pool import DISTURBED, WorkerPool
from rlvet.commands.replay_task import retry, violation_of
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import ViolationSeen
from rlvet.core.report import Status
from rlvet.rules.rule import Stage
from rlvet.runtime.death import TaskOverran, WorkerDied, WorkerLost

_MOST_STARTS = 3  # How often one job may be started.


class Runner:
    def __init__(self, pool: WorkerPool, schedule: Schedule, state: AuditState) -> None:
        self._pool, self._schedule, self._state = pool, schedule, state
        self._dispatcher = Dispatcher(pool, schedule, state)
        self._place = 0
        self._steps: dict[int, int] = {}
        self._seen_concurrently: dict[int, list[ViolationSeen]] = {}
        self.thrown_away: list[
            ViolationSeen
        ] = []  # Seen beside other workers, in work that was done again.
        self.own_failures: list[str] = []

    @property
    def steps(self) -> int:
        """Work that was thrown away does not count."""
        under_way = (attempt.running.steps for attempt in self._dispatcher.attempts.values())
        return sum(self._steps.values()) + sum(under_way)

    @property
    def progress(self) -> tuple[str, float]:
        """What is going on, and the share that is done."""
        jobs, attempts = self._schedule.jobs, self._dispatcher.attempts.values()
        done = sum(planned.steps for planned in jobs[: self._place])
        done += sum(min(each.running.steps, each.planned.steps) for each in attempts)
        names = {each.planned.job.name: None for each in attempts if not each.running.future.done()}
        return ", ".join(names), done / (sum(planned.steps for planned in jobs) or 1)

    def run(self) -> None:
        self._schedule.fit({}, [0.0] * self._pool.at_once)
        while self._place < len(self._schedule.jobs):
            self._take(self._place)
            self._place += 1

    def run_the_short_jobs_again(self) -> None:
        """Replace their results while time lasts. The pool must be down to one worker."""
        for place, planned in enumerate(self._schedule.jobs):
            if self._schedule.seconds_left <= 0:
                self._schedule.budget.timed_out = True
            elif planned.job.stage < Stage.TRAINING:
                self._forget(place)
                self._take(place)
        self._state.recount()

    def salvage(self) -> None:
        """Keep what the unfinished jobs had told. Call it once their workers have ended."""
        for place, attempt in sorted(self._dispatcher.attempts.items()):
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
            attempt = self._dispatcher.result(place, restarts, alone=alone)
            if attempt and attempt.was_concurrent and attempt.affects_later_jobs:
                alone = True
                for early in self._dispatcher.attempts.values():
                    self.thrown_away += early.violations
                self._dispatcher.start_afresh()
                if not self._stands_alone(attempt):
                    self.thrown_away += attempt.violations
                    attempt = self._dispatcher.result(place, restarts, alone=True)
                    if attempt and not attempt.affects_later_jobs:
                        self._pool.use_one_worker(DISTURBED)
            if attempt is None:
                self._schedule.budget.timed_out = True
            if attempt is None or not self._accept(place, attempt):
                return

    def _stands_alone(self, attempt: Attempt) -> bool:
        """Whether it died, and not because of the others. This is quicker than the whole job."""
        death, state = attempt.error, self._state
        if not isinstance(death, WorkerDied):
            return False
        if death.fault.kind is FaultKind.OUT_OF_MEMORY:
            return True  # The cap is on a worker's own size.
        reproducer, worker = violation_of(death).reproducer, self._pool.lead
        assert reproducer
        seconds = max(3.0, self._schedule.seconds_left / 2)
        with suppress(UsageError, InternalError):
            again = retry(worker, rule_for(death), reproducer, state.profile, state.limits, seconds)
            return not isinstance(again, str) and bool(again)
        return False

    def _accept(self, place: int, attempt: Attempt) -> bool:
        """Record an attempt. Return whether the job is worth starting again."""
        job, running, state = attempt.planned.job, attempt.running, self._state
        state.note(place, running.events)
        self._steps[place] = self._steps.get(place, 0) + running.steps
        if attempt.was_concurrent:
            self._seen_concurrently[place] = [
                e for e in running.events if isinstance(e, ViolationSeen)
            ]
        try:
            self._schedule.budget.timed_out |= not running.future.result()
        except TaskOverran:
            self._schedule.budget.timed_out = True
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
        return False
