"""Turns a verified violation into a finding, and saves its evidence."""

from dataclasses import replace

from rlvet.commands.saving import with_saved_evidence
from rlvet.commands.tool_options import saved_form
from rlvet.core.evidence import Evidence
from rlvet.core.options import CheckOptions
from rlvet.core.report import Finding
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Violation
from rlvet.rollout.profile import EnvProfile
from rlvet.rules.rule import Rule


def finding_from(
    rule: Rule, violation: Violation, options: CheckOptions, profile: EnvProfile
) -> Finding:
    target = options.target
    severity, reproducer = (
        violation.severity or rule.severity,
        violation.reproducer or Reproducer(()),
    )
    if violation.step is not None and reproducer.episodes:
        row = target.tools.mention_row(reproducer.episodes[-1].seed)
        violation = replace(violation, message=violation.message + row)
    repeats_job = not (rule.scan or rule.recheck)  # Otherwise the saved actions are enough.
    evidence = Evidence(
        rule=rule.name,
        target=target.source.text,
        message=violation.message,
        severity=severity,
        episodes=reproducer.episodes,
        details=reproducer.details,
        step=violation.step,
        shrunk_from=violation.shrunk_from,
        recurred=violation.recurred,
        invariants=tuple(invariant.text for invariant in target.invariants),
        goal=profile.goal.text if profile.goal and rule.job.wants_goal else None,
        policy=target.policy.text if target.policy and repeats_job else None,
        gamma=target.gamma,
        reward_weights=target.reward_weights,
        **saved_form(target.tools, options.evidence_dir),
        repeatable=profile.repeatable,
        step_timeout=options.limits.step_timeout,
        memory=options.limits.memory,
        frames=violation.frames,
        trace=violation.trace,
        output=violation.output,
    )
    fix = violation.fix or rule.fix
    finding = Finding(rule.name, rule.family, severity, violation.message, rule.why, fix, evidence)
    return with_saved_evidence(finding, target, options.evidence_dir)
