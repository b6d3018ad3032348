"""Runs a trainer's or a collector's evidence again, by repeating its audit from the same seed."""

from pathlib import Path

from rlvet.commands import parsing
from rlvet.commands.probe.api import as_trainer
from rlvet.commands.probe.audit import TrainerAudit
from rlvet.commands.probe.collector import as_collector, run_collector
from rlvet.commands.probe.options import ProbeOptions, read_gamma
from rlvet.commands.replay.rerun import Rerun, blaming_file
from rlvet.core.details import CollectorDetails, ProbeDetails
from rlvet.core.evidence import Evidence
from rlvet.core.report import Status
from rlvet.core.target import Target
from rlvet.core.violation import Violation
from rlvet.probes import observed_reward
from rlvet.probes.registry import PROBES
from rlvet.probes.trainer_failure import MANUAL as FAILURE

_COLLECTOR_SECONDS = 120.0


def rerun_trainer(path: Path, evidence: Evidence, target: Target) -> Rerun:
    trainer = as_trainer(target)
    with blaming_file(path):
        options = _probe_options(evidence, trainer)
    report = TrainerAudit(options).run()
    violations = [
        Violation(found.message, severity=found.severity, frames=found.evidence.frames)
        for found in report.findings
        if found.rule == evidence.rule
    ]
    result = next(result for result in report.rules if result.rule == evidence.rule)
    if result.status is Status.INCONCLUSIVE or report.cut_short:
        return Rerun(violations, _cannot_tell(evidence, report.cut_short or result.reason))
    return Rerun(violations, remark=result.reason)


def rerun_collector(path: Path, evidence: Evidence, target: Target) -> Rerun:
    with blaming_file(path):
        saved = CollectorDetails.read(evidence.details)
        steps = parsing.steps(saved.steps)
    run = run_collector(as_collector(target), saved.seed, steps, _COLLECTOR_SECONDS)
    if run.interrupted:
        raise KeyboardInterrupt
    seen = run.judgement.found.get(evidence.rule)
    status, reason = run.judgement.outcomes[evidence.rule]
    doubt = None if status is Status.PASSED else _cannot_tell(evidence, reason)
    return Rerun([seen] if seen else [], doubt)


def _probe_options(evidence: Evidence, trainer: Target) -> ProbeOptions:
    saved = ProbeDetails.read(evidence.details)
    if saved.probe not in PROBES:
        raise ValueError(f"there is no probe {saved.probe!r}")
    names = [saved.probe, evidence.rule]
    if evidence.rule == FAILURE.name:
        # A trainer that fails on its very first problem is refused, so it gets the usual one.
        names.insert(0, observed_reward.probe.name)
    return ProbeOptions(
        trainer,
        tuple(dict.fromkeys(names)),
        read_gamma(evidence.gamma or 0),
        parsing.seed(saved.seed),
        parsing.steps(saved.steps),
        2 * parsing.seconds(saved.time, "--time"),
        parsing.seconds(evidence.step_timeout, "--step-timeout"),
        evidence_dir=None,
    )


def _cannot_tell(evidence: Evidence, reason: str) -> str:
    return f"Cannot tell whether {evidence.rule} is still there. {reason}"
