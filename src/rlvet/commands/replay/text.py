"""Scores a text reward's evidence again, and shows what each completion earns now."""

import math
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from rlvet.commands import parsing
from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.replay.rerun import Rerun, blaming_file
from rlvet.commands.text.audit import TextAudit
from rlvet.commands.text.findings import can_be_rescored, rescored
from rlvet.commands.text.process import RewardWorker
from rlvet.core.budget import Budget
from rlvet.core.details import TextDetails
from rlvet.core.evidence import Evidence
from rlvet.core.options import CheckOptions, Limits
from rlvet.core.report import Status
from rlvet.core.target import Target
from rlvet.core.text import Completion, FailureKind, Score
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure, quoted
from rlvet.rules.registry import text_rules
from rlvet.rules.text_rule import TextRule
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.text.proof import Proof
from rlvet.text.scorer import Scorer

_SECONDS = 60.0


def rerun_text(path: Path, evidence: Evidence, target: Target, say: Callable[[str], None]) -> Rerun:
    rule = text_rules()[evidence.rule]
    with blaming_file(path):
        if (saved := TextDetails.read(evidence.details)) is None:
            raise ValueError("it has no completions")
        memory = evidence.memory and parsing.memory(evidence.memory)
        limits = Limits.of(parsing.seconds(evidence.step_timeout, "step_timeout"), _SECONDS, memory)
    target = with_named_rows(target, limits)
    completions = tuple(Completion(one.row, one.text, one.label) for one in saved.completions)
    proof = Proof(completions, saved.terms, saved.lead)
    with RestartingWorker(target, limits) as worker:
        if can_be_rescored(rule, proof):
            process = RewardWorker(worker, target, limits)
            traits = process.describe(rows=1 + max(one.row for one in completions))
            rows = {one.row for one in completions if one.row < len(traits.prompts)}
            is_same = saved.rows == {str(row): process.row_as_json(row) for row in rows}
            if is_same and (
                rerun := _score(Scorer(process, traits, Budget()), rule, evidence, proof, say)
            ):
                return rerun
            say("The row or the reward's terms have changed, so the whole rule is run again.")
            worker.end_process()
        options = CheckOptions(target, limits, saved.seed, only=(rule.name,))
        report = TextAudit(options, monotonic(), saves_evidence=False).run(worker)
    (result,) = report.rules
    violations = [
        Violation(one.message, severity=one.severity, frames=one.evidence.frames)
        for one in report.findings
    ]
    if result.status is Status.INCONCLUSIVE:
        return Rerun(violations, f"Cannot tell whether {rule.name} is still there. {result.reason}")
    return Rerun(violations, remark=result.reason if not violations else violations[0].message)


def _score(
    scorer: Scorer, rule: TextRule, evidence: Evidence, proof: Proof, say: Callable[[str], None]
) -> Rerun | None:
    """Return None if the terms that the evidence names are no more."""
    assert rule.shows
    # A first call may have a model to load, and is given longer.
    rescored(scorer, rule, Proof((proof.completions[0]._replace(text=""),)))
    scores = rescored(scorer, rule, proof)
    failures = [one for score in scores for one in score.failures]
    if not failures and not set(proof.terms) <= {*scorer.traits.weights, *scorer.ranges}:
        return None
    for completion, score in zip(proof.completions, scores, strict=True):
        say(f"{completion.label}: {quoted(completion.text)} -> {_outcome(score)}")
    if rule.shows(proof, scores):
        severity = (
            evidence.severity if all(one.is_certain for one in failures) else Severity.WARNING
        )
        return Rerun(
            [
                Violation(
                    evidence.message,
                    severity=severity,
                    frames=failures[0].frames if failures else (),
                )
            ]
        )
    if scorer.not_scored or any(
        not rule.conclude or one.kind is FailureKind.UNAVAILABLE for one in failures
    ):
        return Rerun(
            doubt=f"Cannot tell whether {rule.name} is still there, as the reward gave no score."
        )
    return Rerun(
        remark=""
        if evidence.repeatable
        else "The reward did not repeat itself then, so this may be luck."
    )


def _outcome(score: Score) -> str:
    if score.failures:
        return str(score.failures[0])
    if math.isnan(score.pay()):
        return "no score"
    terms = ", ".join(f"{term} {figure(pay)}" for term, pay in score.terms.items())
    return figure(score.pay()) + (f" ({terms})" if len(score.terms) > 1 else "")
