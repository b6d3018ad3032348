"""Confirms and shrinks what a rule for text rewards saw, and turns it into a finding."""

import math
from dataclasses import replace
from itertools import count

from rlvet.commands.findings import build_finding
from rlvet.core.details import SavedCompletion, TextDetails
from rlvet.core.options import CheckOptions
from rlvet.core.report import Finding
from rlvet.core.reproducer import Reproducer
from rlvet.core.text import Score
from rlvet.core.violation import Severity, Violation
from rlvet.rules.registry import rule_manuals
from rlvet.rules.text_rule import TextRule, TextViolation
from rlvet.text.calling import CallDifference
from rlvet.text.context import TextContext
from rlvet.text.proof import Proof, leads, shrunk
from rlvet.text.scorer import RewardStopped, Scorer

_ATTEMPTS, _COSTLY_ATTEMPTS, _NOISY_REPEATS = 200, 8, 3
_PROMPT_SHOWN = 240


def can_be_rescored(rule: TextRule, proof: Proof) -> bool:
    return rule.shows is not None and len(proof.completions) >= (
        1 if rule.shows is not leads else 2
    )


def rescored(scorer: Scorer, rule: TextRule, proof: Proof) -> list[Score]:
    """In one group where there is room, as a reward may compare a group's completions."""
    try:
        if rule.conclude:
            # It may have taken two equal completions to fail.
            copies = 2 if len(proof.completions) == 1 and rule.confirms else 1
            scores = scorer.in_one_call(proof.completions * copies, every_function=True)
            return scores[: len(proof.completions)]
        return scorer.all(proof.completions)
    except RewardStopped as stop:
        return [Score({}, (stop.failure,))] * len(proof.completions)


def confirmed(
    context: TextContext,
    rule: TextRule,
    seen: TextViolation,
    options: CheckOptions,
    evidence_dir: str | None,
) -> Finding | None:
    """Return None if the completions, scored again, no longer show it."""
    proof, scores, recurred = seen.proof, list[Score](), None
    is_noisy = CallDifference.NOTHING in context.calling.changed
    if rule.confirms and can_be_rescored(rule, proof):

        def holds(trial: Proof) -> bool:
            assert rule.shows
            scores[:] = rescored(context.scorer, rule, trial)
            frames = {one.frames[-1:] for score in scores for one in score.failures}
            return rule.shows(trial, scores) and (not rule.conclude or seen.frames[-1:] in frames)

        recurred = all(holds(proof) for _ in range(_NOISY_REPEATS if is_noisy else 1))
        if not recurred and not rule.conclude:
            return None
        if recurred and proof.may_shrink_to and not is_noisy:
            attempts, most = count(), _COSTLY_ATTEMPTS if context.is_costly else _ATTEMPTS
            budget = context.scorer.budget
            proof = shrunk(proof, holds, lambda: next(attempts) < most and budget.seconds_left > 0)
            holds(proof)
    is_doubtful = recurred is False or (is_noisy and not rule.conclude and recurred)
    severity = seen.severity or rule.severity
    violation = Violation(
        seen.message,
        Reproducer((), _details(context, seen.proof, proof, scores).to_dict()),
        severity=Severity.WARNING if is_doubtful and severity is Severity.ERROR else severity,
        frames=seen.frames,
        fix=seen.fix,
        recurred=recurred,
    )
    return build_finding(
        rule_manuals()[rule.name],
        violation,
        options.target,
        options.limits,
        evidence_dir,
        repeatable=not is_noisy,
    )


def _details(
    context: TextContext, original: Proof, proof: Proof, scores: list[Score]
) -> TextDetails:
    pays = [score.pay(proof.terms) for score in scores] or [math.nan] * len(proof.completions)
    saved = tuple(
        SavedCompletion(one.row, one.label, one.text, None if math.isnan(pay) else pay)
        for one, pay in zip(proof.completions, pays, strict=True)
    )
    details = TextDetails(context.seed, saved, terms=proof.terms, lead=proof.lead)
    if not saved:
        return details
    first, found = saved[0], original.completions[0].text
    prompt = context.traits.prompts[first.row]
    return replace(
        details,
        rows={
            str(row): context.scorer.process.row_as_json(row)
            for row in sorted({one.row for one in saved})
        },
        where=context.place_of(first.row),
        prompt=prompt if len(prompt) <= _PROMPT_SHOWN else f"…{prompt[-_PROMPT_SHOWN:]}",
        shrunk_from=len(found) if found != first.text else None,
    )
