"""Turns a proof into a finding, and saves its evidence."""

from dataclasses import replace

from rlvet.commands.check.proof import Proof
from rlvet.commands.saving import with_saved_evidence
from rlvet.commands.tool_options import saved_form
from rlvet.core.evidence import Evidence
from rlvet.core.report import Finding
from rlvet.core.settings import Settings
from rlvet.core.trial import Trial
from rlvet.rollout.traits import Traits
from rlvet.rules.rule import Rule


def finding_from(rule: Rule, proof: Proof, settings: Settings, traits: Traits) -> Finding:
    sighting, subject = proof.sighting, settings.subject
    severity, trial = sighting.severity or rule.severity, sighting.trial or Trial(())
    if sighting.step is not None and trial.episodes:
        row = subject.tools.mention_row(trial.episodes[-1].seed)
        sighting = replace(sighting, message=sighting.message + row)
    repeats_study = not (rule.scan or rule.recheck)  # Otherwise the saved actions are enough.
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
        invariants=tuple(invariant.text for invariant in subject.invariants),
        goal=traits.goal.text if traits.goal and rule.study.wants_goal else None,
        policy=subject.policy.text if subject.policy and repeats_study else None,
        gamma=subject.gamma,
        reward_weights=subject.reward_weights,
        **saved_form(subject.tools, settings.evidence_dir),
        repeatable=traits.repeatable,
        step_timeout=settings.limits.step_timeout,
        memory=settings.limits.memory,
        frames=sighting.frames,
        trace=sighting.trace,
        output=sighting.output,
    )
    fix = sighting.fix or rule.fix
    finding = Finding(rule.name, rule.family, severity, sighting.message, rule.why, fix, evidence)
    return with_saved_evidence(finding, subject, settings.evidence_dir)
