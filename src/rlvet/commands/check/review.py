"""Replays each violation that the jobs saw, and clears those that rlvet itself caused."""

from dataclasses import replace

from rlvet.commands.check.runner import Runner
from rlvet.commands.check.schedule import OVERRUN, Schedule
from rlvet.commands.check.state import AFTER_THE_PLAN, AuditState
from rlvet.commands.check.verification import Verifier, is_certain_without_recurring
from rlvet.commands.check.worker_pool import DISTURBED, WorkerPool
from rlvet.commands.replay_task import as_played
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import ViolationSeen
from rlvet.core.options import CheckOptions
from rlvet.core.violation import Severity, Violation
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule
from rlvet.runtime.restarting_worker import RestartingWorker


class Review:
    def __init__(self, options: CheckOptions, schedule: Schedule, state: AuditState) -> None:
        self._options, self._schedule, self._state = options, schedule, state
        # By rule and cause: a violation as first seen, and as shrunk and replayed.
        self._verified: dict[tuple[str, str], tuple[Violation, Violation]] = {}
        self.doing = ""

    def run(self, pool: WorkerPool, runner: Runner) -> None:
        if self._state.results.worst_first() or runner.thrown_away:
            pool.use_one_worker()
            self._verify_all(pool.lead, runner)
            self._clear_doubts(pool, runner)
            self._recall_what_came_once(pool.lead, runner)
            self._excuse_early_resets(pool.lead, runner)

    def as_reported(self, rule: Rule, seen: Violation) -> Violation:
        results, traits = self._state.results, self._state.traits_for(rule.job)
        verified = self._verified_form(rule.name, seen) or as_played(seen, traits)
        violation = results.with_worst_excess(rule.name, verified)
        is_doubtful = verified.recurred is False and violation.severity is Severity.ERROR
        if is_doubtful and not is_certain_without_recurring(rule, seen.cause, traits, results):
            violation = replace(violation, severity=Severity.WARNING)
        return violation

    def _verify_all(self, worker: RestartingWorker, runner: Runner) -> None:
        found = self._state.results.worst_first()
        pending = [(rule, seen) for rule, seen in found if not self._verified_form(rule.name, seen)]
        for place, (rule, violation) in enumerate(pending):
            self.doing = f"shrinking {rule.name}"
            if self._schedule.seconds_left > -OVERRUN or _must_replay(rule, violation, runner):
                seconds = self._schedule.seconds_left / (len(pending) - place)
                try:
                    verifier = self._verifier(worker, rule)
                    verified = verifier.verify(rule, violation, seconds)
                    verified = as_played(verified, verifier.traits)
                    self._verified[rule.name, violation.cause] = violation, verified
                except (UsageError, InternalError):  # It is still reported, as not replayed.
                    worker.end_process()

    def _verifier(self, worker: RestartingWorker, rule: Rule) -> Verifier:
        state = self._state
        return Verifier(worker, state.traits_for(rule.job), self._options.limits, state.limits)

    def _excuse_early_resets(self, worker: RestartingWorker, runner: Runner) -> None:
        """A fault that only rlvet's habit of cutting episodes short brings about is a note."""
        state, excused = self._state, []
        for rule, seen in state.results.worst_first():
            # Other whole episodes may show it too, and a warning need not be certain.
            if seen.severity is not Severity.ERROR and not self._schedule.has_time_for_a_job:
                continue
            verified, seconds = (
                self._verified_form(rule.name, seen),
                max(3.0, self._schedule.seconds_left / 8),
            )
            try:
                if verified and self._verifier(worker, rule).needs_an_early_reset(
                    rule, verified, seconds
                ):
                    excused.append((rule, verified))
            except (UsageError, InternalError):
                worker.end_process()
        if not excused:
            return
        for rule, verified in excused:
            state.forget(rule, verified.cause)
        state.play_whole_episodes()
        worker.end_process()
        runner.run_the_short_jobs_again()
        self._verify_all(worker, runner)
        for rule, verified in excused:
            remark = "It takes a reset in mid-episode, which a trainer does not make unasked."
            self._add_lesser(rule.name, verified, Severity.NOTE, remark)

    def _add_lesser(self, rule: str, verified: Violation, severity: Severity, remark: str) -> None:
        """Report a violation that was set aside, unless its fault has been seen again."""
        cause, message = verified.cause, f"{verified.message} {remark}"
        if all(seen.cause != cause for seen in self._state.results.violations(rule)):
            lesser = replace(verified, message=message, severity=severity)
            self._state.note(AFTER_THE_PLAN, [ViolationSeen(rule, lesser)])
            self._verified[rule, cause] = lesser, lesser

    def _verified_form(self, rule: str, violation: Violation) -> Violation | None:
        first_seen, verified = self._verified.get((rule, violation.cause), (None, None))
        return verified if first_seen == violation else None

    def _clear_doubts(self, pool: WorkerPool, runner: Runner) -> None:
        """What was seen beside other workers and does not recur alone may have been their doing."""
        recurred = {key: verified.recurred for key, (_, verified) in self._verified.items()}

        def outcome(seen: ViolationSeen) -> bool | None:
            return recurred.get((seen.rule, seen.violation.cause))

        if not runner.saw_concurrently(lambda seen: outcome(seen) is False):
            return
        for place in runner.saw_concurrently(lambda seen: not outcome(seen)):
            runner.run_again(place)
        left = {(rule.name, seen.cause) for rule, seen in self._state.results.worst_first()}
        if recurred.keys() - left:
            pool.use_one_worker(DISTURBED)
        self._verify_all(pool.lead, runner)

    def _recall_what_came_once(self, worker: RestartingWorker, runner: Runner) -> None:
        """One worker would have reported such a fault, so doing the work again must not hide it."""
        results = self._state.results
        done = {(rule.name, seen.cause) for rule, seen in results.worst_first()}
        for seen in runner.thrown_away:
            rule, key = all_rules()[seen.rule], (seen.rule, seen.violation.cause)
            violation = replace(seen.violation, severity=seen.violation.severity or rule.severity)
            if key in done or not rule.scan or violation.severity is Severity.NOTE:
                continue
            done.add(key)
            try:
                verified = self._verifier(worker, rule).verify(rule, violation, seconds=0)
            except (UsageError, InternalError):
                worker.end_process()
                continue
            if verified.recurred is False:
                remark = "Another worker had an instance at the time, which may be the cause."
                self._add_lesser(rule.name, verified, Severity.WARNING, remark)


def _must_replay(rule: Rule, violation: Violation, runner: Runner) -> bool:
    """However late it is: a stalled machine or another worker may have caused this error."""
    was_concurrent = runner.saw_concurrently(lambda seen: seen.rule == rule.name)
    is_error = violation.severity is Severity.ERROR
    return rule.fault is FaultKind.HUNG or (is_error and bool(was_concurrent))
