"""Finds rows on which a text reward pays the right answer no more than a wrong one.

Every row is scored, term by term. A column that is never paid may not be the answer at all, so that
is only a warning unless `--answer` names it.

Why it hurts training: on those rows the model gains nothing by being right, and may be pushed away
from it.

How to fix: parse the stored answer and the model's in the same way, and correct or drop the rows
whose answer cannot be parsed.
"""

import math
from itertools import islice

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure, quoted
from rlvet.rules.rule import Passed, Undecided
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    require_key,
    require_total,
    text_rule,
)
from rlvet.text import values
from rlvet.text.answer_key import AnswerKey, KeyRow
from rlvet.text.context import TextContext
from rlvet.text.discovery import is_more
from rlvet.text.inert import is_inert
from rlvet.text.proof import Proof

_MOST_TRIED, _ROWS_FOR_PARTS = 5, 20
_CLOSE = 0.05  # Of the usual gap between right and wrong.


@text_rule("unpaid-answer", "semantics", Severity.ERROR, priority=Priority.FIRST, share=1)
def check(context: TextContext) -> TextOutcome:
    require_total(context)
    if column := context.found.unpaid:
        return TextViolation(
            f"The column {column.name!r} looks like the right answer, but in no format that was "
            f"tried does it earn more than a wrong one. If it is, pass --answer {column.name}, "
            "which makes this an error, or --answer-format. If this reward is only for the format, "
            "audit it in a list with the one for the answer.",
            severity=Severity.WARNING,
        )
    key = context.key or require_key(context)
    # A row with no score is the business of the rules for failed calls.
    unpaid = [
        one
        for one in key.rows.values()
        if one.row not in key.paid and not math.isnan(one.right.pay())
    ]
    if not key.paid and unpaid:
        message = "In no format that was tried does the right answer earn more than a wrong one."
        if key.pay_as_text is None:
            return TextViolation(message, _proof(key, unpaid[0]))
        message += f" It earns {figure(key.pay_as_text)} once {key.column.name!r} holds a string."
        fix = "Apply str() to the stored answer before comparing it, or parse both as numbers."
        return TextViolation(message, _proof(key, unpaid[0]), fix=fix)
    answers = [one for one in unpaid if _is_an_answer(key, one)]
    answers.sort(key=lambda one: len(one.answer))
    for one in islice(answers, _MOST_TRIED):
        if not key.loses_pay_without_its_answer(one):  # Or it is only paid on a smaller scale.
            remark, proof = _part_that_is_paid(context, key, answers) or (
                f"For {quoted(one.answer)} it earns {figure(one.right.pay(key.terms))}.",
                _proof(key, one),
            )
            return TextViolation(
                f"On {len(answers):,} of {count(len(key.rows), 'row')}, the right answer earns no "
                f"more than a wrong one. {remark}",
                proof,
            )
    if violation := _by_one_term(context, key) or _below_the_top(context, key):
        return violation
    if len(key.rows) < len(context.answers) or context.traits.rows_left_out:
        raise Undecided(
            f"Only {count(len(key.rows), 'row')} could be scored. Raise --time or --steps."
        )
    rest = len(context.order) - len(key.paid)
    others = f" The other {rest:,} store no plain answer, or get no score." if rest else ""
    return Passed(f"It is paid on {count(len(key.paid), 'row')}.{others}")


def _is_an_answer(key: AnswerKey, one: KeyRow) -> bool:
    """In a dataset of several tasks, the same column may hold tests or settings for some."""
    shapes = (values.shape_of(paid.answer) for paid in islice(key.telling_rows, 70))
    return (
        key.column.is_known or values.is_plain(one.answer) or values.shape_of(one.answer) in shapes
    )


def _part_that_is_paid(
    context: TextContext, key: AnswerKey, unpaid: list[KeyRow]
) -> tuple[str, Proof] | None:
    """A reward that misreads the stored answer often takes a number in it for the whole."""
    label = "one number of the answer, alone"
    parts = (
        Completion(one.row, one.format.fill(number), label)
        for one in unpaid[:_ROWS_FOR_PARTS]
        for number in values.NUMBER.findall(one.answer)[:2]
    )
    for part, score in context.scorer.each(parts):
        one = key.rows[part.row]
        right, pay = one.right.pay(key.terms), score.pay(key.terms)
        if pay - right > key.gap / 2:
            remark = f"For {quoted(one.answer)} it earns {figure(right)}, while {label}, earns"
            proof = Proof((part, one.right_completion), key.terms, key.gap / 2)
            return f"{remark} {figure(pay)}.", proof
    return None


def _by_one_term(context: TextContext, key: AnswerKey) -> TextViolation | None:
    """Find a term for the answer's looks that fails some right answers, and pays a wrong one."""
    for term in (term for term in context.scorer.ranges if term not in key.terms):
        rows = [one for one in key.paid.values() if term in one.right.terms]
        if not rows:
            continue
        low, high = (pick(rows, key=lambda one: one.right.terms[term]) for pick in (min, max))
        if not is_more(high.right.terms[term], low.right.terms[term]) or not is_inert(high.answer):
            continue
        wrong = Completion(low.row, low.format.fill(high.answer), "another row's answer")
        other, nothing = context.scorer.all([wrong, Completion(low.row, "", "the empty reply")])
        pay, more, floor = (score.pay((term,)) for score in (low.right, other, nothing))
        if is_more(more, pay) and pay == floor:
            unpaid = sum(one.right.terms[term] == floor for one in rows)
            return TextViolation(
                f"On {unpaid:,} of {count(len(rows), 'row')}, {term} pays the right answer "
                f"{figure(pay)}, as it does an empty reply. It pays a wrong one {figure(more)}.",
                Proof((wrong, low.right_completion), (term,), (more - pay) / 2),
            )
    return None


def _below_the_top(context: TextContext, key: AnswerKey) -> TextViolation | None:
    top = context.traits.convention.top
    if top is None or not key.column.is_known:
        return None
    short = [one for one in key.paid.values() if is_more(top, one.right.pay() + _CLOSE * top)]
    if not short:
        return None
    return TextViolation(
        f"On {len(short):,} of {count(len(key.rows), 'row')}, the right answer earns less than the "
        f"full {top:g}. For {quoted(short[0].answer)} it earns {figure(short[0].right.pay())}.",
        Proof((short[0].right_completion,)),
        Severity.WARNING,
    )


def _proof(key: AnswerKey, one: KeyRow) -> Proof:
    lead = -_CLOSE * key.gap if key.gap > 0 else 0.0
    return Proof((one.wrong_completion, one.right_completion), key.terms, lead)
