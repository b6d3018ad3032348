"""Runs a probe's evidence again: the same trainings, from the same seeds."""

import os
from pathlib import Path

from rlvet.commands import parsing
from rlvet.commands.probe.api import as_trainer
from rlvet.commands.probe.audit import TrainerAudit
from rlvet.commands.probe.options import ProbeOptions, read_gamma
from rlvet.commands.replay.request import Replayed
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.files import typed
from rlvet.core.report import Status
from rlvet.core.target import Target
from rlvet.core.violation import Violation
from rlvet.probes import observed_reward
from rlvet.probes.registry import PROBES
from rlvet.probes.trainer_failure import MANUAL as FAILURE


def replay_probe(path: Path, evidence: Evidence, target: Target) -> Replayed:
    report = TrainerAudit(_request(path, evidence, as_trainer(target))).run()
    for found in report.findings:
        if found.rule == evidence.rule and found.severity.rank <= evidence.severity.rank:
            return Replayed(Violation(found.message, frames=found.evidence.frames))
    result = next(result for result in report.rules if result.rule == evidence.rule)
    if result.status is Status.INCONCLUSIVE or report.cut_short:
        reason = report.cut_short or result.reason
        raise UsageError(f"Cannot tell whether {evidence.rule} is still there. {reason}")
    return Replayed(None, result.reason)


def _request(path: Path, evidence: Evidence, target: Target) -> ProbeOptions:
    details = evidence.details
    try:
        if (probe := typed(details, "probe", str)) not in PROBES:
            raise ValueError(f"there is no probe {probe!r}")
        # A trainer that fails on its very first problem is refused, so it gets the usual one.
        opening = [observed_reward.probe.name] * (evidence.rule == FAILURE.name)
        return ProbeOptions(
            target,
            tuple(dict.fromkeys([*opening, probe, evidence.rule])),
            read_gamma(evidence.gamma or 0),
            parsing.seed(typed(details, "seed", int)),
            parsing.steps(typed(details, "steps", int)),
            2 * parsing.seconds(typed(details, "time", int | float), "--time"),
            parsing.seconds(evidence.step_timeout, "--step-timeout"),
            evidence_dir=os.devnull,  # Nothing can be saved there.
        )
    except (ValueError, UsageError) as error:
        raise UsageError(f"{path} is not usable evidence: {str(error).rstrip('.')}.") from None
