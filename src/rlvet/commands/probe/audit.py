"""Runs the probes on a trainer until each is decided or the budget ends, and reports."""

from dataclasses import asdict, replace
from time import monotonic

from rlvet.commands.check.audit import Interrupted, Progress
from rlvet.commands.findings import build_finding, worst_first
from rlvet.commands.probe.options import ProbeOptions
from rlvet.commands.probe.schedule import ProbeSchedule, ProbeState
from rlvet.commands.probe.tasks import TrainingFailure
from rlvet.commands.probe.trainer_runner import (
    TooFewSteps,
    TrainerLost,
    TrainerRunner,
)
from rlvet.core.budget import OutOfBudget
from rlvet.core.details import ProbeDetails
from rlvet.core.options import Limits
from rlvet.core.report import Finding, Report, RuleResult, Status
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.probes.probe import FAMILY, ProbeVerdict, TrainingRun, failed, passed, skipped, unsettled
from rlvet.probes.registry import MANUALS
from rlvet.probes.trainer_failure import MANUAL as FAILURE

_SLOW = (
    "A slow learner does this. Raise {}, or give the trainer a higher learning rate, shorter "
    "rollouts or a quicker target network."
)


class TrainerAudit:
    def __init__(self, options: ProbeOptions, progress: Progress | None = None) -> None:
        self._options, self._progress = options, progress
        self._schedule = ProbeSchedule(options.names, options.gamma, options.most_steps)
        self._runner = TrainerRunner(options, self._tick)
        self._failures: list[tuple[ProbeState, Violation]] = []
        self._started, self._doing = monotonic(), "loading the trainer"
        self._stopped: str | None = None  # Why undecided probes got no more trainings.
        self._cut_short: str | None = None

    def run(self) -> Report:
        try:
            with self._runner.worker:
                self._runner.load()
                while not self._stopped and (turn := self._schedule.next()):
                    self._take_turn(*turn)
        except KeyboardInterrupt:
            self._stopped = "The run was interrupted."
            self._cut_short = "Interrupted: this is what had been found until then."
            raise Interrupted(self._report(interrupted=True)) from None
        return self._report(interrupted=False)

    def _take_turn(self, state: ProbeState, steps: int) -> None:
        self._doing, before = f"{state.probe.name}, {steps:,} steps", self._runner.worker.steps
        try:
            result = self._runner.train(state, steps)
        except OutOfBudget as late:
            self._note_time(steps, self._runner.worker.steps - before, str(late))
            return
        except TooFewSteps:
            self._schedule.first_steps *= 4
            return
        except TrainerLost as lost:
            result = lost.failure
            self._stopped = "The trainer hung, so nothing more was tried." if lost.hung else None
        if isinstance(result, TrainingRun):
            self._schedule.record(state, result)
        elif isinstance(result, TrainingFailure):
            self._note_failure(state, steps, result)
        self._skip_what_it_lacks()

    def _note_time(self, steps: int, taken: int, remark: str) -> None:
        time = self._options.time
        if taken > 4 * steps:
            remark = f"The trainer had taken {taken:,} steps, when asked for {steps:,}."
        self._stopped = "--time ran out first."
        self._cut_short = (
            f"--time {time:g} stopped the probes at {self._doing}. {remark} ".replace("  ", " ")
            + f"To go further: --seed {self._options.seed} --time {max(60, round(4 * time))}"
        )

    def _note_failure(self, state: ProbeState, steps: int, failure: TrainingFailure) -> None:
        probe = state.probe
        is_new_space = probe.box_actions and not state.runs
        if is_new_space and not failure.not_finite and not self._stopped:
            reason = failure.what.splitlines()[0][:200]
            state.close(skipped(f"The trainer does not take this Box of actions: {reason}."))
            return
        message = f"In a training of {steps:,} steps on {probe.name}, {failure.what}."
        severity = Severity.WARNING if probe.uniform else Severity.ERROR
        output = self._runner.worker.output
        seen = Violation(message, severity=severity, frames=failure.frames, output=output)
        self._failures.append((state, seen))
        state.close(unsettled(f"The trainer failed on it. {message}"))

    def _skip_what_it_lacks(self) -> None:
        if (latest := self._runner.latest) is None:
            return
        for state in self._schedule.states.values():
            if state.probe.critic and not latest.has_critic:
                state.close(skipped("The agent has no value() method, which this probe reads."))
            elif state.probe.recurrent and not latest.recurrent:
                state.close(skipped("The agent has no reset() method, so it is not recurrent."))

    def _tick(self) -> None:
        if self._progress:
            states = self._schedule.states.values()
            share = sum(state.closed for state in states) / len(states)
            self._progress(self._doing, share, self._runner.worker.steps)

    def _conclude(self, name: str) -> tuple[ProbeVerdict, Finding | None]:
        if name == FAILURE.name:
            return self._conclude_failures()
        state = self._schedule.states[name]
        verdict = self._schedule.verdict(name) or unsettled(self._stopped or "It was not reached.")
        finding = None
        if verdict.severity:
            seen = Violation(verdict.text, severity=verdict.severity, fix=verdict.fix)
            finding = self._finding(name, seen, state)
        elif verdict is state.verdict and not state.closed:
            limit = "--time" if self._cut_short else "--steps"
            verdict = unsettled(f"{verdict.text} {_SLOW.format(limit)}")
        return verdict, finding

    def _conclude_failures(self) -> tuple[ProbeVerdict, Finding | None]:
        trainings = sum(len(state.runs) for state in self._schedule.states.values())
        if not self._failures:
            done = passed(f"{count(trainings, 'training')} finished, with finite answers.")
            return done if trainings else unsettled("No training finished."), None
        state, seen = min(self._failures, key=lambda pair: pair[1].severity is Severity.WARNING)
        return failed(seen.message), self._finding(FAILURE.name, seen, state)

    def _finding(self, name: str, seen: Violation, state: ProbeState) -> Finding:
        options, trainings = self._options, [asdict(run) for run in state.runs]
        details = ProbeDetails(
            state.probe.name, options.seed, options.most_steps, options.time, trainings
        )
        return build_finding(
            MANUALS[name],
            replace(seen, reproducer=Reproducer((), details.to_dict())),
            replace(options.target, gamma=options.gamma),
            Limits(step_timeout=options.step_timeout),
            options.evidence_dir,
        )

    def _report(self, *, interrupted: bool) -> Report:
        outcomes = {name: self._conclude(name) for name in self._options.names}
        findings = [finding for _, finding in outcomes.values() if finding]
        results = [
            RuleResult(name, FAMILY, verdict.status, verdict.text)
            for name, (verdict, _) in outcomes.items()
        ]
        if all(one.status is Status.SKIPPED for one in results if one.rule != FAILURE.name):
            # With no probe to show for it, surviving is no pass.
            results = [one for one in results if one.status is not Status.PASSED]
        return Report(
            target=self._options.target.source.text,
            findings=worst_first(findings),
            rules=tuple(results),
            steps=self._runner.worker.steps,
            seed=self._options.seed,
            seconds=round(monotonic() - self._started, 2),
            cut_short=self._cut_short,
            interrupted=interrupted,
            output=self._runner.worker.output,
        )
