"""Says what the evidence of a rule's violation needs: its row, the goal and the policy."""

from dataclasses import replace

from rlvet.commands.findings import build_finding
from rlvet.core.options import CheckOptions
from rlvet.core.report import Finding
from rlvet.core.violation import Violation
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import rule_manuals
from rlvet.rules.rule import Rule


def finding_from(
    rule: Rule, violation: Violation, options: CheckOptions, traits: EnvTraits
) -> Finding:
    target, reproducer = options.target, violation.reproducer
    if violation.step is not None and reproducer and reproducer.episodes:
        row = target.tools.mention_row(reproducer.episodes[-1].seed)
        violation = replace(violation, message=violation.message + row)
    repeats_job = not (rule.scan or rule.recheck)  # Otherwise the saved actions are enough.
    return build_finding(
        rule_manuals()[rule.name],
        violation,
        target,
        options.limits,
        options.evidence_dir,
        goal=traits.goal if rule.job.wants_goal else None,
        policy=target.policy if repeats_job else None,
        repeatable=traits.repeatable,
    )
