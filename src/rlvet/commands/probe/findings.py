"""Turns a probe's verdict, or a trainer's failure, into a finding with evidence."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from rlvet.commands.check.findings import with_saved_evidence
from rlvet.commands.probe.ladder import Standing
from rlvet.commands.probe.request import Request
from rlvet.core.evidence import Evidence
from rlvet.core.report import Finding
from rlvet.core.trial import Severity, Sighting
from rlvet.probes.registry import MANUALS


def finding_from(rule: str, seen: Sighting, standing: Standing, request: Request) -> Finding:
    subject, manual = request.subject, MANUALS[rule]
    severity = seen.severity or manual.severity
    details: dict[str, Any] = {
        "probe": standing.probe.name,
        "seed": request.seed,
        "steps": request.most_steps,
        "time": request.time,
        "trainings": [asdict(run) for run in standing.runs],
    }
    evidence = Evidence(
        rule=rule,
        target=subject.target.text,
        message=seen.message,
        severity=severity,
        details=details,
        importable=subject.target.importable,
        directory=subject.directory,
        kwargs={name: repr(value) for name, value in subject.kwargs.items()},
        gamma=request.gamma,
        step_timeout=request.step_timeout,
        frames=seen.frames,
        output=seen.output,
    )
    fix = seen.fix or manual.fix
    finding = Finding(rule, manual.family, severity, seen.message, manual.why, fix, evidence)
    return (
        finding
        if severity is Severity.NOTE
        else with_saved_evidence(finding, Path(request.evidence_dir))
    )
