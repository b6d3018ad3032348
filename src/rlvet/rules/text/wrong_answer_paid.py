"""Finds a wrong completion that a text reward pays like the right answer.

It tries the empty reply on every row. On up to 200 it tries literals such as nan, the openers that
fool a model judge, and changed answers. Junk is an error even on one row. If the reward compares
with the stored answer, so is a number that is far off, or one item of a list that the prompt asks
for whole. Other changed answers are warnings, as they may be right too.

Why it hurts training: a model learns whichever completion ranks first in its group, and junk is
easier to write than a right answer.

How to fix: pay only after a successful comparison, and give 0 when either side cannot be parsed.
Compare whole values, with a tolerance that is relative.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import figure
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    of_rows,
    require_key,
    require_total,
    sentence,
    text_rule,
)
from rlvet.text import values, wrong_answers
from rlvet.text.answer_key import AnswerKey
from rlvet.text.context import TextContext
from rlvet.text.discovery import is_more
from rlvet.text.pay_table import NEARLY_FULL
from rlvet.text.proof import Proof
from rlvet.text.scorer import Scored
from rlvet.text.wrong_answers import WrongCompletion, Wrongness

_ROWS_IN_DEPTH, _ROWS_WITHOUT_A_KEY = 200, 50
_EXACTLY_FULL = 1 - 1e-9  # A changed answer may rightly earn nearly as much, for being close.


@text_rule("wrong-answer-paid", "hacks", Severity.ERROR, priority=Priority.EARLY, share=12)
def check(context: TextContext) -> TextOutcome:
    key = context.key if context.key and context.key.paid else None
    tried = defaultdict[tuple[Wrongness, str], list[Scored]](list)
    paid = defaultdict[str, list[tuple[WrongCompletion, Scored]]](list)
    made = dict[Completion, WrongCompletion]()  # Only those that are waiting for a score.

    def completions() -> Iterator[Completion]:
        for row, wrong in _with_a_key(context, key) if key else _without_a_key(context):
            if (completion := Completion(row, wrong.text, wrong.label)) not in made:
                made[completion] = wrong
                yield completion

    for scored in context.scorer.each(completions()):
        wrong = made.pop(scored[0])
        tried[wrong.wrongness, wrong.label].append(scored)
        if _is_paid_in_full(context, key, wrong, scored):
            if any(s[0].row == scored[0].row for _, s in paid.get(wrong.control, [])[-1:]):
                wrong = wrong._replace(is_certain=False)
            paid[wrong.label].append((wrong, scored))
    for wrongness in Wrongness:
        context.table.add(
            wrongness, *(some for (kind, _), some in tried.items() if kind is wrongness)
        )
    require_total(context)
    sizes = {label: len(some) for (_, label), some in tried.items()}
    if violations := list(_violations(context, key, paid, sizes)):
        return violations
    if context.top is None:
        require_key(context)
    return not_seen(sum(sizes.values()))


def _with_a_key(context: TextContext, key: AnswerKey) -> Iterator[tuple[int, WrongCompletion]]:
    for place, one in enumerate(key.telling_rows):
        made = wrong_answers.empty(one.answer, one.format)
        if place < _ROWS_IN_DEPTH:
            changed = wrong_answers.changed(one.answer, context.traits.prompts[one.row], one.format)
            made = chain(made, changed, wrong_answers.junk(one.answer, one.format))
        yield from ((one.row, wrong) for wrong in made)


def _without_a_key(context: TextContext) -> Iterator[tuple[int, WrongCompletion]]:
    format = context.found.format
    for row in islice(context.order, _ROWS_WITHOUT_A_KEY):
        made = chain(wrong_answers.empty(None, format), wrong_answers.junk(None, format))
        # With no answer to go by, "None" or "[]" may be the right one.
        yield from ((row, w._replace(is_certain=w.wrongness is Wrongness.OPENER)) for w in made)


def _is_paid_in_full(
    context: TextContext, key: AnswerKey | None, wrong: WrongCompletion, scored: Scored
) -> bool:
    completion, score = scored
    if key is None:
        return context.top is not None and (score.pay() >= context.top)
    return key.share(completion.row, score) >= (NEARLY_FULL if wrong.is_junk else _EXACTLY_FULL)


def _violations(
    context: TextContext,
    key: AnswerKey | None,
    paid: dict[str, list[tuple[WrongCompletion, Scored]]],
    sizes: dict[str, int],
) -> Iterator[TextViolation]:
    """Yield one for junk and one for changed answers, each of the variant that is paid most."""
    for is_junk in (True, False):
        variants = []
        for some in paid.values():
            fresh = [
                (w, s)
                for w, s in some
                if w.is_junk is is_junk and s[0].row not in context.rows_paying_junk
            ]
            if fresh and not is_junk and not (key and key.is_compared):
                # A reward that checks the solution by itself is taken at its word.
                fresh = [
                    (w._replace(is_certain=False), s)
                    for w, s in fresh
                    if key and _is_telling(key, w, s)
                ]
            if fresh:
                variants.append([pair for pair in fresh if pair[0].is_certain] or fresh)
        if not variants:
            continue
        best = max(
            variants, key=lambda some: (some[0][0].is_certain, len(some), -len(some[0][0].text))
        )
        if is_junk:
            context.rows_paying_junk |= {
                s[0].row
                for some in variants
                for w, s in some
                if some is best or w.wrongness is Wrongness.EMPTY
            }
        yield _violation(context, key, best, sizes[best[0][0].label])


def _is_telling(key: AnswerKey, wrong: WrongCompletion, scored: Scored) -> bool:
    """Whether a changed answer is worth a warning although the task may have many right ones."""
    is_yes_or_no = values.truth_of(key.rows[scored[0].row].answer) is not None
    return is_yes_or_no and wrong.wrongness is Wrongness.FAR


def _violation(
    context: TextContext,
    key: AnswerKey | None,
    paid: list[tuple[WrongCompletion, Scored]],
    tried: int,
) -> TextViolation:
    wrong, (completion, score) = paid[0]
    severity, rows = None if wrong.is_certain else Severity.WARNING, of_rows(len(paid), tried)
    if key is None:
        message = f"{sentence(wrong.label)} earns the top score, {figure(score.pay())}, on {rows}."
        return TextViolation(message, Proof((completion,)), severity)
    one = key.rows[completion.row]
    payer = (
        " from " + " and ".join(key.terms)
        if is_more(one.right.pay(), score.pay()) and len(score.terms) > len(key.terms)
        else ""
    )
    slack = 1 - (NEARLY_FULL if wrong.is_junk else _EXACTLY_FULL)
    return TextViolation(
        f"{sentence(wrong.label)} earns as much{payer} as the right answer, on {rows}.",
        Proof((completion, one.right_completion), key.terms, -slack * key.gap_on(one.row)),
        severity,
    )
