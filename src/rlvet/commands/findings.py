"""Turns a violation into a finding with its evidence, for every command."""

from collections.abc import Iterable

from rlvet.commands.saved_options import saved_form
from rlvet.commands.saving import with_saved_evidence
from rlvet.core.evidence import Evidence
from rlvet.core.manual import Manual
from rlvet.core.options import Limits
from rlvet.core.report import Finding
from rlvet.core.reproducer import Reproducer
from rlvet.core.target import ObjectRef, Target
from rlvet.core.violation import Violation


def build_finding(
    manual: Manual,
    violation: Violation,
    target: Target,
    limits: Limits,
    evidence_dir: str | None,
    *,
    goal: ObjectRef | None = None,
    policy: ObjectRef | None = None,
    repeatable: bool = True,
) -> Finding:
    """With no `evidence_dir`, nothing is saved, and the finding has no command to replay it.

    Give `goal` and `policy` only if a replay needs them, as it will ask for any it cannot import.
    """
    severity = violation.severity or manual.severity
    reproducer = violation.reproducer or Reproducer(())
    answer = target.text.answer
    evidence = Evidence(
        rule=manual.name,
        target=target.source.text,
        message=violation.message,
        severity=severity,
        episodes=reproducer.episodes,
        details=reproducer.details,
        step=violation.step,
        shrunk_from=violation.shrunk_from,
        recurred=violation.recurred,
        invariants=tuple(invariant.text for invariant in target.invariants),
        goal=goal.text if goal else None,
        policy=policy.text if policy else None,
        gamma=target.gamma,
        reward_weights=target.reward_weights,
        **({} if evidence_dir is None else saved_form(target.tools, evidence_dir)),
        answer=answer.text if isinstance(answer, ObjectRef) else answer,
        answer_format=target.text.answer_format,
        completions=target.text.completions,
        repeatable=repeatable,
        step_timeout=limits.step_timeout,
        memory=limits.memory,
        frames=violation.frames,
        trace=violation.trace,
        output=violation.output,
    )
    finding = Finding(
        rule=manual.name,
        family=manual.family,
        severity=severity,
        message=violation.message,
        why=manual.why,
        fix=violation.fix or manual.fix,
        evidence=evidence,
    )
    return finding if evidence_dir is None else with_saved_evidence(finding, target, evidence_dir)


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: finding.severity.rank))
