"""What a rule for rewards on text is, and what several of them need."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from rlvet.core.manual import Documented
from rlvet.core.text import Completion, FailureKind, Score
from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure
from rlvet.rules.rule import NotApplicable, Passed, Undecided
from rlvet.text.answer_key import AnswerKey, KeyRow
from rlvet.text.calling import CallDifference, ChangedScore
from rlvet.text.context import TextContext
from rlvet.text.discovery import RIGHT, TRIAL
from rlvet.text.inert import is_inert
from rlvet.text.log import Group
from rlvet.text.proof import Proof, Shows, leads
from rlvet.text.scorer import FailureRecord

OUT_OF_BUDGET = "The steps or the time ran out first."
_NO_ANSWER = (
    "No right answer was found. Name its column, or a function that solves a row, with --answer. "
    "If it is the format that is missing, give --answer-format."
)
_MOST_CAUSES = 3
_CHECK_THE_TYPES = (
    "Check the types that it is given. A column that looks like a number is loaded as one. TRL "
    "passes a completion as a list of messages if the prompt is one, and otherwise as a string."
)


@dataclass(frozen=True)
class TextViolation:
    message: str
    proof: Proof = field(default_factory=Proof)
    severity: Severity | None = None  # Overrides the rule's usual one.
    frames: tuple[str, ...] = ()
    fix: str | None = None  # In place of the manual's.


class Priority(IntEnum):
    """The order of work, the most telling first."""

    FIRST = 0
    EARLY = 1
    USUAL = 2
    RISKY = 3  # It may hang the reward.
    LATE = 4
    LAST = 5  # It reads what the others have met.


TextOutcome = TextViolation | list[TextViolation] | Passed
Check = Callable[[TextContext], TextOutcome]


@dataclass(frozen=True, eq=False)
class TextRule(Documented):
    name: str
    family: str
    severity: Severity
    check: Check
    priority: Priority = Priority.USUAL
    share: int = 0  # Of the budget, beside the other rules' shares.
    shows: Shows | None = leads  # With None, evidence is replayed by running the whole rule.
    # Reads the failed calls once all the rules have run, as any of them may cause one.
    conclude: Callable[[TextContext], list[TextViolation]] | None = None
    confirms: bool = True  # Its completions are scored again before they are reported.

    @property
    def docstring(self) -> str:  # type: ignore[override]
        return sys.modules[self.check.__module__].__doc__ or ""


def text_rule(
    name: str, family: str, severity: Severity, **options: Any
) -> Callable[[Check], TextRule]:
    """Decorates a function of a `TextContext`. The options are those of `TextRule`."""
    return lambda check: TextRule(name, family, severity, check, **options)


def require_total(context: TextContext) -> None:
    if context.scorer.not_scored:
        raise Undecided(f"The total is not known. {context.why_not_scored()}")


def require_key(context: TextContext) -> AnswerKey:
    require_total(context)
    if context.key is None:
        raise Undecided(OUT_OF_BUDGET if context.found.column else _NO_ANSWER)
    if not context.key.paid:
        raise NotApplicable("It would only show what unpaid-answer finds.")
    return context.key


def require_sound_rows(context: TextContext, most: int) -> list[KeyRow]:
    require_key(context)
    if not (rows := context.sound_rows(most)):
        raise NotApplicable("It would only show what wrong-answer-paid found.")
    return rows


def require_log(context: TextContext) -> list[Group]:
    if context.log is None:
        raise NotApplicable("There is no --completions log.")
    require_total(context)
    if not context.log.scored:
        raise Undecided(OUT_OF_BUDGET)
    return context.log.scored


def require_trial(context: TextContext, *changes: CallDifference) -> list[ChangedScore]:
    """Return the scores that these changes to the call moved."""
    if not context.scorer.ranges:
        raise Undecided(f"Nothing could be scored. {context.why_not_scored()}")
    found = [context.calling.changed[one] for one in changes if one in context.calling.changed]
    if any(one.term in context.scorer.not_scored for one in found):
        raise Undecided(context.why_not_scored())
    if not found and not context.calling.tried >= set(changes):
        raise Undecided(OUT_OF_BUDGET)
    return found


def not_seen(tried: int, noun: str = "completion") -> Passed:
    if not tried:
        raise Undecided(OUT_OF_BUDGET)
    return Passed(f"Not seen in {count(tried, noun)}.")


def of_rows(some: int, tried: int) -> str:
    return (
        f"all {count(tried, 'row')} tried"
        if some == tried > 1
        else f"{some:,} of {count(tried, 'row')} tried"
    )


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def score_all(
    context: TextContext, labelled: Iterable[tuple[str, str]], row: int, **options: bool
) -> int:
    """Score completions only to see whether a call fails. Return how many there were."""
    if not context.scorer.ranges and context.scorer.not_scored:
        raise Undecided(f"Nothing could be scored. {context.why_not_scored()}")
    completions = {text: Completion(row, text, label) for label, text in labelled}
    return sum(1 for _ in context.scorer.each(completions.values(), **options))


def failures_of(kind: FailureKind) -> Callable[[TextContext], list[TextViolation]]:
    def conclude(context: TextContext) -> list[TextViolation]:
        records = [one for one in context.scorer.failures.values() if one.failure.kind is kind]
        # A function that fails on everything has one fault, however many ways it shows.
        firsts = {one.failure.function: one for one in reversed(records)}
        left_out = context.scorer.not_scored
        distinct = [
            r
            for r in records
            if r.failure.function not in left_out or r is firsts[r.failure.function]
        ]
        return [_violation_from(context, record) for record in distinct[:_MOST_CAUSES]]

    return conclude


def fails_with(kind: FailureKind) -> Shows:
    def shows(proof: Proof, scores: list[Score]) -> bool:
        return any(failure.kind is kind for score in scores for failure in score.failures)

    return shows


def _violation_from(context: TextContext, record: FailureRecord) -> TextViolation:
    failure, (first, *others) = record.failure, record.completions
    given = f"a batch of {count(1 + len(others), 'completion')}" if others else first.label
    fix = None
    if failure.function in context.scorer.not_scored:
        given = "any completion"
        fix = _CHECK_THE_TYPES if failure.kind is FailureKind.RAISED else None
    # Each try at a hang takes long, and a part of a command may be another command.
    can_shrink = not others and failure.kind is not FailureKind.FATAL and is_inert(first.text)
    can_shrink &= first.label not in (RIGHT, TRIAL)
    return TextViolation(
        f"Given {given}, {str(failure).rstrip('.')}.",
        Proof(tuple(record.completions), may_shrink_to=is_inert if can_shrink else None),
        None if failure.is_certain else Severity.WARNING,
        failure.frames,
        fix,
    )


def changed_score(
    changed: ChangedScore, when: str, severity: Severity | None = None
) -> TextViolation:
    before, after = (
        "no score" if math.isnan(pay) else figure(pay) for pay in (changed.before, changed.after)
    )
    return TextViolation(
        f"{changed.term} gives {changed.completion.label} {before}, but {after} {when}.",
        Proof((changed.completion,)),
        severity,
    )


def require_prompts(context: TextContext) -> list[str]:
    if not any(context.traits.prompts):
        raise NotApplicable("The rows have no prompt.")
    return context.traits.prompts


def require_answers(context: TextContext) -> dict[int, str]:
    """Return each row's stored answer, whether or not it is paid."""
    if not context.answers:
        raise Undecided(_NO_ANSWER)
    return context.answers
