"""`rlvet probe --collector`: runs a collector on the debug counters, and checks what it stored."""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import monotonic
from time import time as now
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.check.audit import Interrupted
from rlvet.commands.deaths import explain_death
from rlvet.commands.findings import build_finding, worst_first
from rlvet.core.details import CollectorDetails
from rlvet.core.episode import FaultKind
from rlvet.core.errors import UsageError, blame
from rlvet.core.events import Event
from rlvet.core.manual import Manual
from rlvet.core.options import Limits
from rlvet.core.report import Finding, Report, RuleResult, Status
from rlvet.core.reproducer import Reproducer
from rlvet.core.target import ObjectRef, Target
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.probes.collectors.batches import read
from rlvet.probes.collectors.checks import FAMILY, MANUALS
from rlvet.probes.collectors.judge import CollectorResult, add_bootstraps, judge
from rlvet.probes.collectors.loading import BUILT_IN, built_in_name, load_collector
from rlvet.probes.collectors.log import StepLog
from rlvet.probes.collectors.stamped import MakeEnv
from rlvet.probes.local_ray import confine_ray_if_imported
from rlvet.rollout import global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.supervisor import WorkerProcess
from rlvet.runtime.task import Emit

_USUAL_STEPS, _MOST_STEPS = 1024, 100_000
_SPARE_STEPS = 10_000  # For a collector whose batches have a fixed size.
_SECONDS_STALLED = 30.0


class _CollectorLoaded(Event):
    pass


@dataclass(frozen=True)
class _Collect:
    folder: str
    seed: int
    steps: int

    def run(self, context: RuleContext, emit: Emit) -> CollectorResult:
        target = context.target.source
        make_env = MakeEnv(self.folder, self.seed, 2 * self.steps + _SPARE_STEPS)
        with context.crash_log.calling(UserCall.USER_FUNCTION, slow=True):
            confine_ray_if_imported()
            collect = load_collector(target, context.target.kwargs)
            emit(_CollectorLoaded())
            global_random.pin(self.seed)
            try:
                rows = read(collect(make_env, steps=self.steps, seed=self.seed))
                log = StepLog(self.folder)
                add_bootstraps(rows, log)
            except UsageError as error:
                raise UsageError(f"Could not probe {target.text}. {error}") from None
            except (Exception, SystemExit) as error:
                raise blame(f"The collector {target.text}", error) from None
        try:
            return judge(rows, log)
        except UsageError as error:
            raise UsageError(f"Could not probe {target.text}. {error}") from None


@dataclass(frozen=True)
class CollectorRun:
    judgement: CollectorResult
    steps: int
    output: str
    cut_short: str | None = None
    interrupted: bool = False


def probe_collector(
    target: Target, seed: int, steps: int | None, time: float, evidence_dir: str
) -> Report:
    started, steps = monotonic(), steps or _USUAL_STEPS
    run = run_collector(target, seed, steps, time)
    found = run.judgement.found
    findings = [
        _finding(manual, found[check], target, CollectorDetails(seed, steps), evidence_dir)
        for check, manual in MANUALS.items()
        if check in found
    ]
    outcomes = run.judgement.outcomes | {
        one.rule: (Status.FAILED, one.message)
        for one in findings
        if one.severity is not Severity.NOTE
    }
    report = Report(
        target=target.source.text,
        findings=worst_first(findings),
        rules=tuple(RuleResult(check, FAMILY, *outcomes[check]) for check in MANUALS),
        steps=run.steps,
        seed=seed,
        seconds=monotonic() - started,
        cut_short=run.cut_short,
        interrupted=run.interrupted,
        output=run.output,
    )
    if run.interrupted:
        raise Interrupted(report)
    return report


def as_collector(target: Target) -> Target:
    name = None if target.source.pickled else built_in_name(target.source.text)
    return replace(target, source=ObjectRef(name)) if name else target


def run_collector(target: Target, seed: int, steps: int, time: float) -> CollectorRun:
    if steps > _MOST_STEPS:
        raise UsageError(f"--steps {steps:,} is past the limit for a collector, {_MOST_STEPS:,}.")
    if taken := next((key for key in ("steps", "seed") if key in target.kwargs), None):
        raise UsageError(
            f"rlvet passes {taken} to the collector itself. Use --{taken}, not --kwarg."
        )
    limits, loaded_at = Limits(time=time, start_timeout=time), list[float]()
    with (
        tempfile.TemporaryDirectory(prefix="rlvet-") as folder,
        RestartingWorker(
            target, limits, start_process=partial(WorkerProcess, shared=[folder])
        ) as worker,
    ):
        try:
            task = _Collect(folder, seed, steps)
            judgement = worker.run(task, lambda _: loaded_at.append(now()))
            return CollectorRun(judgement, StepLog(folder).steps, worker.output)
        except KeyboardInterrupt:
            reason, interrupted = "The run was interrupted.", True
        except WorkerDied as death:
            last_sign = max(
                loaded_at + [file.stat().st_mtime for file in Path(folder).iterdir()], default=now()
            )
            stalled = now() - last_sign
            is_stuck = (
                stalled > min(time / 2, _SECONDS_STALLED) and target.source.text not in BUILT_IN
            )
            if death.fault.kind is not FaultKind.HUNG or is_stuck:
                raise _could_not_finish(target, death, StepLog(folder).steps, stalled) from None
            doing = "running" if loaded_at else "being imported"
            reason = f"The collector was still {doing} after {time:g} s. Raise --time."
            interrupted = False
        undecided = CollectorResult({}, dict.fromkeys(MANUALS, (Status.INCONCLUSIVE, reason)))
        return CollectorRun(undecided, StepLog(folder).steps, worker.output, reason, interrupted)


def _could_not_finish(target: Target, death: WorkerDied, steps: int, stalled: float) -> UsageError:
    if_hung = f"It took no step in the last {stalled:.0f} s. If it is only slow, raise --time."
    return explain_death(
        death,
        f"After {count(steps, 'step')},",
        culprit=f"the collector {target.source.text}",
        advice={FaultKind.HUNG: if_hung},
    )


def _finding(
    manual: Manual, seen: Violation, target: Target, run: CollectorDetails, evidence_dir: str
) -> Finding:
    details = run.to_dict() | (seen.reproducer.details if seen.reproducer else {})
    named = {name: _by_name(value) for name, value in target.kwargs.items()}
    return build_finding(
        manual,
        replace(seen, reproducer=Reproducer((), details)),
        replace(target, kwargs=named),
        Limits(),
        evidence_dir,
    )


def _by_name(value: Any) -> Any:
    """A buffer's or runner's class is saved by its name, which the built-ins also accept."""
    return parsing.object_ref(value, "class").text if isinstance(value, type) else value
