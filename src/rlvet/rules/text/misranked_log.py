"""Finds a wrong completion in a `--completions` log that earns as much as a right one.

A completion counts as wrong if its stated answer is another number, or if it never mentions the
right answer. One that is paid in full is shrunk to the part that earns the pay.

Why it hurts training: these are the completions that the model has really been pushed towards.

How to fix: read the shrunk completion, and mend the term that pays for it.
"""

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_key,
    require_log,
    text_rule,
)
from rlvet.text import values
from rlvet.text.answer_key import AnswerKey, KeyRow
from rlvet.text.context import TextContext
from rlvet.text.discovery import is_more
from rlvet.text.inert import is_inert
from rlvet.text.pay_table import NEARLY_FULL
from rlvet.text.proof import Proof
from rlvet.text.scorer import Scored


@text_rule("misranked-log", "hacks", Severity.WARNING, priority=Priority.EARLY, share=3)
def check(context: TextContext) -> TextOutcome:
    groups, key = require_log(context), require_key(context)
    rights, wrongs, inverted = list[Scored](), list[Scored](), list[tuple[Scored, Scored]]()
    for group in groups:
        if one := key.paid.get(group[0][0].completion.row):
            judged = [(_is_right(key, one, e.completion.text), (e.completion, s)) for e, s in group]
            right = [scored for verdict, scored in judged if verdict]
            wrong = [scored for verdict, scored in judged if verdict is False]
            rights += right
            wrongs += wrong
            if (
                right
                and wrong
                and is_more(_pay(top := max(wrong, key=_pay)), _pay(low := min(right, key=_pay)))
            ):
                inverted.append((top, low))
    context.table.add("logged, right", rights)
    context.table.add("logged, wrong", wrongs)
    found = []
    if paid := [
        s
        for s in wrongs
        if key.share(s[0].row, s[1]) >= NEARLY_FULL or _pay(s) >= key.rows[s[0].row].right.pay()
    ]:
        completion, score = max(paid, key=_pay)
        found.append(
            _paid_in_full(
                key,
                completion,
                key.share(completion.row, score) >= NEARLY_FULL,
                len(paid),
                len(wrongs),
            )
        )
    if inverted:
        top, low = max(inverted, key=lambda pair: _pay(pair[0]) - _pay(pair[1]))
        message = (
            f"In {len(inverted):,} of {count(len(groups), 'logged group')}, a wrong completion "
            f"earns more than a right one: in one, {figure(_pay(top))} against {figure(_pay(low))}."
        )
        pair = (
            top[0]._replace(label="logged, and wrong"),
            low[0]._replace(label="logged, and right"),
        )
        found.append(TextViolation(message, Proof(pair, lead=(_pay(top) - _pay(low)) / 2)))
    return found or not_seen(len(rights) + len(wrongs), "logged completion")


def _is_right(key: AnswerKey, one: KeyRow, text: str) -> bool | None:
    """Judge without the reward, which is what is in doubt. None if that cannot be done."""
    stated = one.format.answer_in(text)
    if stated is not None and values.are_same(stated, one.answer):
        return True
    if not key.is_compared:
        return None
    if values.number_in(one.answer) is not None and stated and values.number_in(stated) is not None:
        return False
    # A formula has too many spellings for its absence to mean anything.
    is_simple = one.answer.replace(" ", "").lstrip("-").isalnum()
    return False if is_simple and not values.mentions(text, one.answer) else None


def _paid_in_full(
    key: AnswerKey, completion: Completion, for_its_answer: bool, paid: int, wrong: int
) -> TextViolation:
    one = key.rows[completion.row]

    def is_still_wrong(text: str) -> bool:
        return is_inert(text) and _is_right(key, one, text) is False

    proof = Proof(
        (completion._replace(label="logged, and wrong"), one.right_completion),
        key.terms if for_its_answer else (),
        (NEARLY_FULL - 1) * key.gap_on(one.row) if for_its_answer else 0.0,
        is_still_wrong if is_inert(completion.text) else None,
    )
    return TextViolation(
        f"Of {count(wrong, 'wrong completion')} in the log, {paid:,} earned as much as a plain "
        "right answer.",
        proof,
    )


def _pay(scored: Scored) -> float:
    return scored[1].pay()
