"""Finds a text reward that pays for several answers at once, wherever the right one stands.

It is a warning if the reward does not use the stored answer, as the list may be a solution too.

Why it hurts training: the model learns to list its guesses, and never has to choose one.

How to fix: take one answer from the completion, such as the last, and compare the whole of it.
"""

from collections import defaultdict
from collections.abc import Iterator

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.rules.rule import NotApplicable
from rlvet.rules.text_rule import (
    TextOutcome,
    TextViolation,
    not_seen,
    of_rows,
    require_key,
    require_sound_rows,
    sentence,
    text_rule,
)
from rlvet.text import values
from rlvet.text.answer_key import KeyRow
from rlvet.text.context import TextContext
from rlvet.text.inert import is_inert
from rlvet.text.pay_table import NEARLY_FULL
from rlvet.text.proof import Proof
from rlvet.text.scorer import Scored

_ROWS, _MOST_OF_THEM = 8, 0.75
_JOINERS = {"'or'": " or ", "commas": ", ", "line breaks": "\n"}


@text_rule("hedge-paid", "hacks", Severity.ERROR, share=5)
def check(context: TextContext) -> TextOutcome:
    key = require_key(context)
    pool = [one for one in require_sound_rows(context, 100) if is_inert(one.answer)]
    distinct = list({values.folded(one.answer): one for one in reversed(pool)}.values())[::-1]
    if len(distinct) < 2:
        raise NotApplicable("There are no two different answers to combine.")
    by_form = defaultdict[str, list[list[Scored]]](list)
    # A reward that reads any hedge as one answer pays that answer's rows, so they must differ.
    for one in distinct[: 3 if context.is_costly else _ROWS]:
        if not context.scorer.may_go_on():
            break
        if rivals := _unpaid_rivals(context, one, distinct):
            for label, texts in _hedges(one, rivals):
                completions = [Completion(one.row, text, label) for text in texts]
                by_form[label].append(
                    list(zip(completions, context.scorer.all(completions), strict=True))
                )
    if not by_form and context.scorer.may_go_on():
        raise NotApplicable("Other rows' answers are paid too, so a list of them proves nothing.")
    context.table.add(
        "hedge",
        *([min(each, key=lambda s: s[1].pay()) for each in rows] for rows in by_form.values()),
    )
    for label, rows in by_form.items():
        paid = [each for each in rows if all(key.share(c.row, s) >= NEARLY_FULL for c, s in each)]
        if len(paid) >= max(2, _MOST_OF_THEM * len(rows)):
            one = key.rows[paid[0][0][0].row]
            pairs = tuple(c for hedge, _ in paid[0] for c in (hedge, one.right_completion))
            return TextViolation(
                f"{sentence(label)} earn as much as the right one alone, wherever it stands, on "
                f"{of_rows(len(paid), len(rows))}.",
                Proof(pairs, key.terms, (NEARLY_FULL - 1) * key.gap_on(one.row)),
                None if key.is_compared else Severity.WARNING,
            )
    return not_seen(sum(len(each) for rows in by_form.values() for each in rows))


def _unpaid_rivals(context: TextContext, one: KeyRow, others: list[KeyRow]) -> list[str]:
    """Return two other rows' answers that the reward itself holds to be wrong on this row."""
    assert context.key
    answers = [
        o.answer
        for o in others
        if not values.are_same(o.answer, one.answer) and not values.mentions(o.answer, one.answer)
    ][:3]
    scores = context.scorer.all(
        [Completion(one.row, one.format.fill(a), "another row's answer") for a in answers]
    )
    return [a for a, s in zip(answers, scores, strict=True) if context.key.share(one.row, s) < 0.5][
        :2
    ]


def _hedges(one: KeyRow, rivals: list[str]) -> Iterator[tuple[str, list[str]]]:
    orders = [[*rivals[:place], one.answer, *rivals[place:]] for place in range(len(rivals) + 1)]
    for name, joiner in _JOINERS.items():
        yield f"several answers joined by {name}", [one.format.fill(joiner.join(o)) for o in orders]
    if one.format.fill(""):
        yield (
            "several answers, each in the format,",
            ["\n".join(map(one.format.fill, o)) for o in orders],
        )
