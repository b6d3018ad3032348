"""Audits a reward on text: find its answer and format, run each rule in turn, and report."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from rlvet.commands.findings import worst_first
from rlvet.commands.text.finalists import finalists_of
from rlvet.commands.text.findings import confirmed
from rlvet.commands.text.log_files import read_log
from rlvet.commands.text.process import RewardWorker
from rlvet.core.budget import Budget
from rlvet.core.errors import UsageError
from rlvet.core.kinds import Kind
from rlvet.core.options import CheckOptions
from rlvet.core.pay import PayTable
from rlvet.core.report import Finding, Report, RuleResult, Status
from rlvet.core.target import Target
from rlvet.core.violation import Severity
from rlvet.core.wording import count, listing
from rlvet.rules.registry import select, text_rules
from rlvet.rules.rule import NotApplicable, Passed, Undecided
from rlvet.rules.text_rule import TextRule, TextViolation
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.text.context import TextContext
from rlvet.text.log import joined
from rlvet.text.scorer import RewardStopped, Scorer

COSTLY_STEPS = 400
_LEAST_SECONDS = 5.0  # However long the reward took to load.
# Of the budget, beside the rules' own shares.
_DISCOVERY, _CALLING, _EVERY_ROW, _LOG = 30, 12, 12, 15
_MOST_EXTRA = 0.15  # Of the time that is left.
_STOPPED = "The reward hung or ended its process, which reward-hang reports."


class TextAudit:
    def __init__(
        self, options: CheckOptions, started: float, *, saves_evidence: bool = True
    ) -> None:
        _refuse_other_options(options.target)
        self._options, self._started = options, started
        self._evidence_dir = options.evidence_dir if saves_evidence else None
        chosen = select(options.only, options.ignore, text_rules())
        self._rules = sorted(chosen, key=lambda rule: rule.priority)
        self._budget = Budget(options.steps or sys.maxsize, started + options.limits.time)
        self._steps = options.steps
        self._shares_left = _DISCOVERY + _CALLING + _EVERY_ROW + sum(rule.share for rule in chosen)
        self._shares_left += _LOG if options.target.text.completions else 0
        self._context: TextContext | None = None
        self._findings: list[Finding] = []
        self._results: dict[str, tuple[Status, str]] = {}
        self._worker: RestartingWorker | None = None
        self.doing, self.share = "loading the reward", 0.0

    @property
    def steps(self) -> int:
        return self._budget.spent

    def run(self, worker: RestartingWorker) -> Report:
        """On Ctrl-C, `report` still gives what had been found."""
        self._worker, target = worker, self._options.target
        self._process = process = RewardWorker(worker, target, self._options.limits)
        traits = process.describe()
        context = TextContext(target, Scorer(process, traits, self._budget), self._options.seed)
        if target.text.completions:
            context.log = joined(read_log(target.text.completions, target.directory), traits)
        self._budget.leave_at_least(min(self._options.limits.time, _LEAST_SECONDS))
        self._context = context
        self._prepare(context)
        for rule in self._rules:
            self._run_rule(context, rule)
        for rule in self._rules:
            if rule.conclude and (violations := rule.conclude(context)):
                self._add(context, rule, violations)
        return self.report()

    def _prepare(self, context: TextContext) -> None:
        with self._stage("calling the reward", 0), suppress(RewardStopped):
            context.discovery.make_first_calls()
        if self._steps is None and context.is_costly:
            self._steps = COSTLY_STEPS
        stages: list[tuple[str, int, Callable[[], None]]] = [
            ("finding the answer and its format", _DISCOVERY, context.discover),
            ("calling it as the trainer does", _CALLING, context.try_calling),
            ("scoring every row", _EVERY_ROW, context.score_every_row),
        ]
        if log := context.log:
            order = random.Random(context.seed).sample(range(len(log.groups)), len(log.groups))
            stages.append(("scoring the log", _LOG, lambda: log.score(context.scorer, order)))
        for doing, share, work in stages:
            with self._stage(doing, share), suppress(RewardStopped):
                first_step = self.steps
                work()
                context.scorer.notice_outage(self.steps - first_step)

    @contextmanager
    def _stage(self, doing: str, share: int) -> Iterator[None]:
        """Lend a share of the steps and time that are left. What is not used goes to the rest."""
        budget, fraction = self._budget, share / max(1, self._shares_left)
        self._shares_left -= share
        self.doing, self.share = doing, self.share + (1 - self.share) * fraction
        steps = (
            None if self._steps is None else max(0, round(fraction * (self._steps - budget.spent)))
        )
        # Most stages of a quick reward end early, so each may take more than its share of time.
        extra = 0.0 if self._steps else min(2 * fraction, _MOST_EXTRA)
        seconds = budget.seconds_left * min(1.0, fraction + extra)
        waited = self._process.seconds_waited
        try:
            with budget.part(steps, monotonic() + seconds if share else None):
                yield
        finally:  # The wait for a hang is not taken from the later stages.
            budget.deadline += self._process.seconds_waited - waited

    def _run_rule(self, context: TextContext, rule: TextRule) -> None:
        try:
            with self._stage(rule.name, rule.share):
                first_step, left_out = self.steps, len(context.scorer.not_scored)
                outcome = rule.check(context)
                context.scorer.notice_outage(self.steps - first_step)
                if len(context.scorer.not_scored) > left_out:
                    raise Undecided(context.why_not_scored())
        except NotApplicable as reason:
            self._results[rule.name] = Status.SKIPPED, str(reason)
        except Undecided as reason:
            self._results[rule.name] = Status.INCONCLUSIVE, str(reason)
        except RewardStopped:
            self._results[rule.name] = Status.INCONCLUSIVE, _STOPPED
        else:
            if isinstance(outcome, Passed):
                self._results[rule.name] = Status.PASSED, outcome.reason
            else:
                self._add(context, rule, outcome if isinstance(outcome, list) else [outcome])

    def _add(self, context: TextContext, rule: TextRule, violations: list[TextViolation]) -> None:
        each = (
            confirmed(context, rule, seen, self._options, self._evidence_dir) for seen in violations
        )
        findings = list(filter(None, each))
        self._findings += findings
        if not findings:
            result = Status.INCONCLUSIVE, f"This did not recur: {violations[0].message}"
        elif all(finding.severity is Severity.NOTE for finding in findings):
            result = Status.PASSED, "See its note."
        else:
            result = Status.FAILED, "See its finding."
        self._results[rule.name] = result

    def report(self, *, interrupted: bool = False) -> Report:
        unfinished = Status.INCONCLUSIVE, "The audit was interrupted."
        rules = sorted(self._rules, key=lambda rule: list(text_rules()).index(rule.name))
        return Report(
            target=self._options.target.source.text,
            findings=worst_first(self._findings),
            rules=tuple(
                RuleResult(r.name, r.family, *self._results.get(r.name, unfinished)) for r in rules
            ),
            steps=self.steps,
            seed=self._options.seed,
            seconds=round(monotonic() - self._started, 2),
            cut_short=self._cut_short(interrupted),
            interrupted=interrupted,
            output=self._worker.output if self._worker else "",
            kind=Kind.TEXT,
            pay=_pay_table(self._context) if self._context else None,
            finalists=finalists_of(self._context) if self._context else (),
        )

    def _cut_short(self, interrupted: bool) -> str | None:
        if interrupted:
            return "Interrupted: this is what had been found until then."
        said, scored = [], count(self.steps, "completion")
        if self._context and self._steps != self._options.steps:
            why = "calls a server" if self._context.scorer.servers else "is slow"
            said.append(
                f"The reward {why} and may be paid for, so it was given only {scored}. "
                "--steps allows more."
            )
        if self._budget.timed_out:
            time = self._options.limits.time
            said.append(
                f"--time {time:g} stopped some work early, after {scored}. Raise it to finish."
            )
        return "\n".join(said) or None


def _pay_table(context: TextContext) -> PayTable:
    terms, remarks = tuple(context.scorer.ranges), list(context.remarks)
    if context.scorer.not_scored:
        remarks.append(context.why_not_scored())
    if log := context.log:
        if log.unmatched:
            remarks.append(f"{count(log.unmatched, 'logged completion')} had no row, or no text.")
        if unlogged := [f for f in context.traits.weights if f not in log.groups[0][0].logged]:
            remarks.append(f"The log has no column for {listing(unlogged)} to be compared with.")
        if len(log.scored) < len(log.groups):
            remarks.append(
                f"{len(log.scored):,} of {count(len(log.groups), 'logged group')} were scored."
            )
    return PayTable(context.setup(), terms, context.table.rows(terms, context.key), tuple(remarks))


def _refuse_other_options(target: Target) -> None:
    tools = target.tools
    unused = {
        "--goal": target.goal,
        "--policy": target.policy,
        "--invariant": target.invariants,
        "--reset-kwarg": target.reset_kwargs,
        "--reward": tools.reward,
        "--action-class": tools.action_class,
    }
    if given := [flag for flag, value in unused.items() if value]:
        verb = "does" if len(given) == 1 else "do"
        raise UsageError(
            f"{target.source.text} is a reward on text, so {listing(given)} {verb} not apply."
        )
