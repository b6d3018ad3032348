"""Turns a probe's verdict, or a trainer's failure, into a finding with evidence."""

from dataclasses import asdict
from typing import Any

from rlvet.commands.probe.options import ProbeOptions
from rlvet.commands.probe.schedule import ProbeState
from rlvet.commands.saving import with_saved_evidence
from rlvet.core.evidence import Evidence
from rlvet.core.report import Finding
from rlvet.core.violation import Violation
from rlvet.probes.registry import MANUALS


def finding_from(rule: str, seen: Violation, state: ProbeState, options: ProbeOptions) -> Finding:
    target, manual = options.target, MANUALS[rule]
    severity = seen.severity or manual.severity
    details: dict[str, Any] = {
        "probe": state.probe.name,
        "seed": options.seed,
        "steps": options.most_steps,
        "time": options.time,
        "trainings": [asdict(run) for run in state.runs],
    }
    evidence = Evidence(
        rule=rule,
        target=target.source.text,
        message=seen.message,
        severity=severity,
        details=details,
        gamma=options.gamma,
        step_timeout=options.step_timeout,
        frames=seen.frames,
        output=seen.output,
    )
    fix = seen.fix or manual.fix
    finding = Finding(rule, manual.family, severity, seen.message, manual.why, fix, evidence)
    return with_saved_evidence(finding, target, options.evidence_dir)
