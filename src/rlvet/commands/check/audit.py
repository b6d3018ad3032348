"""Runs an audit: inspect the environment, run each job, verify what was seen, and report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from time import monotonic

from rlvet.adapters.base import ServerBusy
from rlvet.adapters.text.recognising import IsTextReward
from rlvet.commands.check.findings import finding_from
from rlvet.commands.check.runner import Runner
from rlvet.commands.check.schedule import OVERRUN, Schedule
from rlvet.commands.check.shortfall import shortfall
from rlvet.commands.check.state import AFTER_THE_PLAN, BEFORE_THE_PLAN, AuditState
from rlvet.commands.check.tasks import CheckCooperation, FindGoal, PlayToTheEnd
from rlvet.commands.check.verification import Verifier, is_certain_without_recurring
from rlvet.commands.check.worker_pool import DISTURBED, WorkerPool
from rlvet.commands.deaths import could_not_start
from rlvet.commands.inspection import inspect_environment
from rlvet.commands.replay_task import as_played
from rlvet.commands.text.audit import TextAudit
from rlvet.core.episode import FaultKind
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import Event, ViolationSeen
from rlvet.core.options import CheckOptions
from rlvet.core.report import Report, RuleResult, Status
from rlvet.core.target import TextOptions
from rlvet.core.violation import Severity, Violation
from rlvet.kinds.handler import CooperationTest
from rlvet.kinds.registry import handler_for
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.goal import FoundGoal
from rlvet.rollout.session import LONGEST_EPISODE
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import EXPLORATION, Rule, Stage
from rlvet.runtime.backend import open_backend
from rlvet.runtime.death import TaskOverran, WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit

Progress = Callable[[str, float, int], None]  # What is going on, the share done, and the steps.
# Of --time, for the first whole episode, for one that is known to fit, and for those after it.
_ENDING_SHARE, _KNOWN_ENDING_SHARE, _FURTHER_SHARE = 1 / 3, 0.7, 0.1
_ENDING_BYTES = 150 * 10**6


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during an audit. `report` holds what had been found."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


class PartlyFailed(InternalError):
    """A job failed in rlvet's own code. `report` holds the results of the others."""

    def __init__(self, details: str, report: Report) -> None:
        super().__init__(details)
        self.report = report


class Audit:
    def __init__(self, options: CheckOptions, progress: Progress | None = None) -> None:
        self._options, self._progress = options, progress
        self._started = monotonic()
        self._schedule = Schedule(options)
        self._state = AuditState(options, self._schedule)
        self._pool: WorkerPool | None = None
        self._runner: Runner | None = None
        self._text: TextAudit | None = None
        # By rule and cause: a violation as first seen, and as shrunk and replayed.
        self._verified: dict[tuple[str, str], tuple[Violation, Violation]] = {}
        self._early_steps = 0  # Before the plan.
        self._doing, self._share = "starting", 0.0

    def run(self) -> Report:
        inspection_events: list[Event] = []
        try:
            with (
                open_backend(self._options) as backend,
                WorkerPool(self._options, backend, self._tick) as pool,
            ):
                self._pool = pool
                pool.boot()
                try:
                    self._inspect(pool.lead, inspection_events.append)
                except IsTextReward:  # The same worker goes on, as its imports may have been slow.
                    pool.use_one_worker()
                    self._text = TextAudit(self._options, self._started)
                    return self._text.run(pool.lead)
                pool.add_helpers(self._state.profile, self._schedule)
                self._runner = runner = Runner(pool, self._schedule, self._state)
                runner.run()
                # Last, as the clock decides how long it is: a job's evidence is the one to keep.
                self._state.note(AFTER_THE_PLAN, inspection_events)
                if self._state.results.worst_first() or runner.thrown_away:
                    pool.use_one_worker()
                    self._verify_all(pool.lead)
                    self._clear_doubts(pool, runner)
                    self._recall_what_came_once(pool.lead, runner)
                    self._excuse_early_resets(pool.lead, runner)
        except KeyboardInterrupt:
            if self._text:
                raise Interrupted(self._text.report(interrupted=True)) from None
            self._state.note(AFTER_THE_PLAN, inspection_events)
            if self._runner:
                self._runner.salvage()
            raise Interrupted(self._report(interrupted=True)) from None
        report = self._report(interrupted=False)
        # Values that break the contract may upset a later rule, and then they are the news.
        if runner.own_failures and not report.errors:
            raise PartlyFailed(runner.own_failures[0], report)
        return report

    def _inspect(self, worker: RestartingWorker, on_event: Emit) -> None:
        state = self._state
        profile, death = inspect_environment(
            worker, self._options.target, self._options.limits, on_event
        )
        if self._options.target.text != TextOptions():
            raise UsageError(
                f"{self._options.target.source.text} is an environment, so --answer, "
                "--answer-format and --completions do not apply."
            )
        state.introduce(profile)
        if death:
            state.learn_from_death(BEFORE_THE_PLAN, death)
        self._schedule.allow_for_start_up()
        handler = handler_for(profile.kind)
        if handler.cuts_episodes_short:
            self._play_to_the_end(worker)
        if any(rule.job.wants_goal for rule in state.rules):
            self._find_goal(worker)
        if handler.cooperation_test:
            self._require_cooperation(worker, handler.cooperation_test)
        self._schedule.draw_up(state.rules, state.profile)

    def _play_to_the_end(self, worker: RestartingWorker) -> None:
        """Before the plan and beside its budget, as no share of that is sure to be long enough."""
        state, options, profile = self._state, self._options, self._state.profile
        if not profile.playable or not any(r.scan or r.job.wants_ending for r in state.rules):
            return
        left, limit = self._schedule.seconds_left, profile.time_limit or 0
        fits = 0 < limit * profile.step_seconds < _KNOWN_ENDING_SHARE * left
        seconds = left * (_KNOWN_ENDING_SHARE if fits else _ENDING_SHARE)
        task = PlayToTheEnd(
            state.names_for(EXPLORATION),
            options.seed,
            max(LONGEST_EPISODE, 2 * limit, options.steps or 0),
            seconds,
            left * _FURTHER_SHARE,
            (options.limits.memory or 10 * _ENDING_BYTES) // 10,
            profile,
        )
        first_step, events, in_time = worker.steps, list[Event](), True
        try:
            state.profile, in_time = worker.run(
                task,
                events.append,
                limits=state.limits,
                give_up_at=self._schedule.budget.deadline + OVERRUN,
            )
        except WorkerDied as death:
            state.learn_from_death(BEFORE_THE_PLAN, death)
        except TaskOverran:
            in_time = False
        finally:
            state.note(BEFORE_THE_PLAN, events)
            self._early_steps = worker.steps - first_step
            self._schedule.spent["whole episodes"] += left - self._schedule.seconds_left
        self._schedule.budget.timed_out |= not in_time

    def _require_cooperation(self, worker: RestartingWorker, test: CooperationTest) -> None:
        """Before the plan, so that no time is kept for a search that would be skipped."""
        state = self._state
        for_teams = [rule for rule in state.rules if rule.job.stage >= Stage.TRAINING]
        if not for_teams:
            return
        try:
            task = CheckCooperation(test, state.profile, self._schedule.seconds_left / 5)
            reason = worker.run(task, limits=state.limits)
        except WorkerDied as death:
            state.learn_from_death(BEFORE_THE_PLAN, death)
            reason = f"The test for cooperation lost its worker: {death.fault.message}"
        if reason:
            for rule in for_teams:
                state.results.set_aside(rule, reason)
            state.rules = [rule for rule in state.rules if rule not in for_teams]

    def _find_goal(self, worker: RestartingWorker) -> None:
        state = self._state
        try:
            task = FindGoal(state.profile, self._schedule.seconds_left / 20)
            found = worker.run(task, limits=state.limits)
        except WorkerDied as death:
            if death.call in (UserCall.USER_FUNCTION, UserCall.IMPORT):
                raise could_not_start(self._options.target, death) from None
            state.learn_from_death(BEFORE_THE_PLAN, death)
            found = FoundGoal(self._options.target.goal)
        except ServerBusy as refusal:
            state.learn_from_refusal(refusal)
            return
        state.profile.goal = found.reference
        state.profile.goal_works_at_the_end = found.works_at_the_end

    def _verify_all(self, worker: RestartingWorker) -> None:
        found = self._state.results.worst_first()
        pending = [(rule, seen) for rule, seen in found if not self._verified_form(rule.name, seen)]
        for place, (rule, violation) in enumerate(pending):
            self._doing, self._share = f"shrinking {rule.name}", 1.0
            if self._schedule.seconds_left > -OVERRUN or self._must_replay(rule, violation):
                seconds = self._schedule.seconds_left / (len(pending) - place)
                try:
                    verifier = self._verifier(worker, rule)
                    verified = verifier.verify(rule, violation, seconds)
                    verified = as_played(verified, verifier.profile)
                    self._verified[rule.name, violation.cause] = violation, verified
                except (UsageError, InternalError):  # It is still reported, as not replayed.
                    worker.end_process()

    def _verifier(self, worker: RestartingWorker, rule: Rule) -> Verifier:
        state = self._state
        return Verifier(worker, state.profile_for(rule.job), self._options.limits, state.limits)

    def _excuse_early_resets(self, worker: RestartingWorker, runner: Runner) -> None:
        """A fault that only rlvet's habit of cutting episodes short brings about is a note."""
        state, excused = self._state, []
        for rule, seen in state.results.worst_first():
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
        self._verify_all(worker)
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

    def _must_replay(self, rule: Rule, violation: Violation) -> bool:
        """However late it is: a stalled machine or another worker may have caused this error."""
        assert self._runner
        was_concurrent = self._runner.saw_concurrently(lambda seen: seen.rule == rule.name)
        is_error = violation.severity is Severity.ERROR
        return rule.fault is FaultKind.HUNG or (is_error and bool(was_concurrent))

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
        self._verify_all(pool.lead)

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

    @property
    def _steps(self) -> int:
        return self._early_steps + (self._runner.steps if self._runner else 0)

    def _tick(self) -> None:
        if self._progress and self._text:
            self._progress(self._text.doing, self._text.share, self._text.steps)
        elif self._progress:
            doing, share = self._runner.progress if self._runner else ("", 0.0)
            self._doing = doing or self._doing
            elapsed = (monotonic() - self._started) / self._options.limits.time
            self._progress(self._doing, min(1.0, max(share, self._share, elapsed)), self._steps)

    def _as_reported(self, rule: Rule, seen: Violation) -> Violation:
        results, profile = self._state.results, self._state.profile_for(rule.job)
        verified = self._verified_form(rule.name, seen) or as_played(seen, profile)
        violation = results.with_worst_excess(rule.name, verified)
        is_doubtful = verified.recurred is False and violation.severity is Severity.ERROR
        if is_doubtful and not is_certain_without_recurring(rule, seen.cause, profile, results):
            violation = replace(violation, severity=Severity.WARNING)
        return violation

    def _report(self, *, interrupted: bool) -> Report:
        results, profile = self._state.results, self._state.profile
        findings = [
            finding_from(rule, self._as_reported(rule, seen), self._options, profile)
            for rule, seen in results.worst_first()
        ]
        unfinished = "The audit was interrupted." if interrupted else "--time ran out first."
        rules = results.as_reported(unfinished)
        return Report(
            target=self._options.target.source.text,
            findings=tuple(sorted(findings, key=lambda finding: finding.severity.rank)),
            rules=rules,
            steps=self._steps,
            seed=self._options.seed,
            seconds=round(monotonic() - self._started, 2),
            cut_short=self._cut_short(rules, interrupted),
            interrupted=interrupted,
            output=self._pool.output if self._pool else "",
            kind=profile.kind,
            **results.published,
        )

    def _cut_short(self, rules: Sequence[RuleResult], interrupted: bool) -> str | None:
        if interrupted:
            return "Interrupted: this is what had been found until then."
        undecided = [all_rules()[r.rule] for r in rules if r.status is Status.INCONCLUSIVE]
        time, reason = self._options.limits.time, self._pool and self._pool.one_worker_because
        line = shortfall(self._schedule, self._state.profile, time, self._steps, undecided)
        return f"{line} There was one worker as {reason}." if line and reason else line
