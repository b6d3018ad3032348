"""Turns a proof into a finding, and saves its evidence."""

import shlex
from dataclasses import replace
from pathlib import Path

from rlvet.commands.check.proof import Proof
from rlvet.commands.tool_options import saved_form
from rlvet.core.episode import FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.files import to_text, write_atomically
from rlvet.core.report import Finding
from rlvet.core.settings import Settings
from rlvet.core.trial import Severity, Trial
from rlvet.rollout.traits import Traits
from rlvet.rules.rule import Rule


def finding_from(rule: Rule, proof: Proof, settings: Settings, traits: Traits) -> Finding:
    sighting, subject = proof.sighting, settings.subject
    severity, trial = sighting.severity or rule.severity, sighting.trial or Trial(())
    if rule.fault is FaultKind.HUNG and proof.recurred is False and traits.repeatable:
        severity = Severity.WARNING  # The machine may have stalled.
    if sighting.step is not None and trial.episodes:
        row = subject.tools.mention_row(trial.episodes[-1].seed)
        sighting = replace(sighting, message=sighting.message + row)
    evidence = Evidence(
        rule=rule.name,
        target=subject.target.text,
        message=sighting.message,
        severity=severity,
        episodes=trial.episodes,
        details=trial.details,
        step=sighting.step,
        shrunk_from=proof.shrunk_from,
        recurred=proof.recurred,
        importable=subject.target.importable,
        directory=subject.directory,
        kwargs={name: repr(value) for name, value in subject.kwargs.items()},
        reset_kwargs={name: repr(value) for name, value in subject.reset_kwargs.items()},
        invariants=tuple(invariant.text for invariant in subject.invariants),
        goal=traits.goal.text if traits.goal and rule.study.wants_goal else None,
        gamma=subject.gamma,
        reward_weights=subject.reward_weights,
        **saved_form(subject.tools),
        repeatable=traits.repeatable,
        step_timeout=settings.limits.step_timeout,
        memory=settings.limits.memory,
        frames=sighting.frames,
        trace=sighting.trace,
        output=sighting.output,
    )
    fix = sighting.fix or rule.fix
    finding = Finding(rule.name, rule.family, severity, sighting.message, rule.why, fix, evidence)
    return (
        finding
        if severity is Severity.NOTE
        else with_saved_evidence(finding, Path(settings.evidence_dir))
    )


def with_saved_evidence(finding: Finding, directory: Path) -> Finding:
    evidence = finding.evidence
    path = evidence.path_under(directory)
    try:
        write_atomically(path, to_text(evidence.to_dict()).encode())
    except UsageError:
        return finding  # The report still holds the evidence, and says that no file does.
    words = ["rlvet", "replay", f"./{path}" if str(path).startswith("-") else str(path)]
    words += [] if evidence.importable else ["--target", "FILE.py:NAME"]
    return replace(finding, evidence_file=str(path), replay=shlex.join(words))
