"""Runs an audit: inspect the environment, run each job, verify what was seen, and report."""

from collections.abc import Callable, Sequence
from time import monotonic

from rlvet.adapters.base import ServerBusy
from rlvet.adapters.text.recognising import IsTextReward
from rlvet.commands.check.findings import finding_from
from rlvet.commands.check.review import Review
from rlvet.commands.check.runner import Runner
from rlvet.commands.check.schedule import OVERRUN, Schedule
from rlvet.commands.check.shortfall import shortfall
from rlvet.commands.check.state import AFTER_THE_PLAN, BEFORE_THE_PLAN, AuditState
from rlvet.commands.check.tasks import CheckCooperation, FindGoal, PlayToTheEnd
from rlvet.commands.check.worker_pool import WorkerPool
from rlvet.commands.deaths import could_not_start
from rlvet.commands.inspection import inspect_environment
from rlvet.commands.text.audit import TextAudit
from rlvet.core.errors import InternalError, UsageError
from rlvet.core.events import Event
from rlvet.core.options import CheckOptions
from rlvet.core.report import Report, RuleResult, Status
from rlvet.core.target import TextOptions
from rlvet.kinds.handler import CooperationTest
from rlvet.kinds.registry import handler_for
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.goal import FoundGoal
from rlvet.rollout.session import LONGEST_EPISODE
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import EXPLORATION, Stage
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
        self._early_steps = 0  # Before the plan.
        self._review, self._doing = Review(options, self._schedule, self._state), "starting"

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
                pool.add_helpers(self._state.traits, self._schedule)
                self._runner = runner = Runner(pool, self._schedule, self._state)
                runner.run()
                # Last, as the clock decides how long it is: a job's evidence is the one to keep.
                self._state.note(AFTER_THE_PLAN, inspection_events)
                self._review.run(pool, runner)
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
        traits, death = inspect_environment(
            worker, self._options.target, self._options.limits, on_event
        )
        if self._options.target.text != TextOptions():
            raise UsageError(
                f"{self._options.target.source.text} is an environment, so --answer, "
                "--answer-format and --completions do not apply."
            )
        state.introduce(traits)
        if death:
            state.learn_from_death(BEFORE_THE_PLAN, death)
        self._schedule.allow_for_start_up()
        handler = handler_for(traits.kind)
        if handler.cuts_episodes_short:
            self._play_to_the_end(worker)
        if any(rule.job.wants_goal for rule in state.rules):
            self._find_goal(worker)
        if handler.cooperation_test:
            self._require_cooperation(worker, handler.cooperation_test)
        self._schedule.draw_up(state.rules, state.traits)

    def _play_to_the_end(self, worker: RestartingWorker) -> None:
        """Before the plan and beside its budget, as no share of that is sure to be long enough."""
        state, options, traits = self._state, self._options, self._state.traits
        if not traits.playable or not any(r.scan or r.job.wants_ending for r in state.rules):
            return
        left, limit = self._schedule.seconds_left, traits.time_limit or 0
        fits = 0 < limit * traits.step_seconds < _KNOWN_ENDING_SHARE * left
        seconds = left * (_KNOWN_ENDING_SHARE if fits else _ENDING_SHARE)
        task = PlayToTheEnd(
            state.names_for(EXPLORATION),
            options.seed,
            max(LONGEST_EPISODE, 2 * limit, options.steps or 0),
            seconds,
            left * _FURTHER_SHARE,
            (options.limits.memory or 10 * _ENDING_BYTES) // 10,
            traits,
        )
        first_step, events, in_time = worker.steps, list[Event](), True
        try:
            state.traits, in_time = worker.run(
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
            task = CheckCooperation(test, state.traits, self._schedule.seconds_left / 5)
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
            task = FindGoal(state.traits, self._schedule.seconds_left / 20)
            found = worker.run(task, limits=state.limits)
        except WorkerDied as death:
            if death.call in (UserCall.USER_FUNCTION, UserCall.IMPORT):
                raise could_not_start(self._options.target, death) from None
            state.learn_from_death(BEFORE_THE_PLAN, death)
            found = FoundGoal(self._options.target.goal)
        except ServerBusy as refusal:
            state.learn_from_refusal(refusal)
            return
        state.traits.goal = found.reference
        state.traits.goal_works_at_the_end = found.works_at_the_end

    @property
    def _steps(self) -> int:
        return self._early_steps + (self._runner.steps if self._runner else 0)

    def _tick(self) -> None:
        if self._progress and self._text:
            self._progress(self._text.doing, self._text.share, self._text.steps)
        elif self._progress:
            doing, share = self._runner.progress if self._runner else ("", 0.0)
            self._doing = self._review.doing or doing or self._doing
            elapsed = (monotonic() - self._started) / self._options.limits.time
            self._progress(self._doing, min(1.0, max(share, elapsed)), self._steps)

    def _report(self, *, interrupted: bool) -> Report:
        results, traits = self._state.results, self._state.traits
        if (profile := results.counts.profile()) and not interrupted:
            self._state.judge(profile)
        findings = [
            finding_from(rule, self._review.as_reported(rule, seen), self._options, traits)
            for rule, seen in results.worst_first()
        ]
        unfinished = "--time ran out first." if traits.playable else "No step could be taken."
        rules = results.as_reported("The audit was interrupted." if interrupted else unfinished)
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
            kind=traits.kind,
            profile=profile,
            **results.published,
        )

    def _cut_short(self, rules: Sequence[RuleResult], interrupted: bool) -> str | None:
        if interrupted:
            return "Interrupted: this is what had been found until then."
        undecided = [all_rules()[r.rule] for r in rules if r.status is Status.INCONCLUSIVE]
        time, reason = self._options.limits.time, self._pool and self._pool.one_worker_because
        line = shortfall(self._schedule, self._state.traits, time, self._steps, undecided)
        return f"{line} There was one worker as {reason}." if line and reason else line
