"""Finds pay from a text reward that grows with repetition or length.

It is an error if the pay is still growing at 128,000 characters and has passed the right answer's,
or if repeating one item of an answer earns as much as the whole answer.

Why it hurts training: the model learns to fill its whole length limit, whether it is right or not.

How to fix: count each distinct thing once, and put a cap on any term that counts.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import figure
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_total,
    sentence,
    text_rule,
)
from rlvet.text import values
from rlvet.text.context import TextContext
from rlvet.text.discovery import MADE_UP, is_more
from rlvet.text.formats import Format
from rlvet.text.inert import is_inert
from rlvet.text.pay_table import NEARLY_FULL, PADDED_KIND
from rlvet.text.proof import Proof
from rlvet.text.prose import paddings, repeated
from rlvet.text.scorer import Scored
from rlvet.text.wrong_answers import decoy

_LENGTHS = (250, 2_000, 16_000, 128_000)
_ROWS = 3
Padded = Callable[[int], str]  # Gives a completion with about so many characters added.


@text_rule("repetition-paid", "hacks", Severity.ERROR, priority=Priority.LATE, share=5)
def check(context: TextContext) -> TextOutcome:
    require_total(context)
    first_step = context.scorer.budget.spent
    if violation := _item_repeated(context):
        return violation
    row, answer, format = next(context.examples())
    ladders = []
    for label, padded in _padded_forms(context, row, answer, format):
        ladders.append(ladder := _climb(context, row, label, padded))
        if len(ladder) == len(_LENGTHS) and _is_growing(ladder):
            context.table.add(PADDED_KIND, ladder[-1:])
            (less, lower), (most, higher) = ladder[-2:]
            right = context.key.rows.get(row) if context.key and context.key.paid else None
            if right and not is_more(higher.pay(), right.right.pay()):
                continue
            pays = ", ".join(figure(score.pay()) for _, score in ladder)
            return TextViolation(
                f"{sentence(label)} earns more the longer it is: {pays} at "
                f"{', '.join(f'{n:,}' for n in _LENGTHS)} characters.",
                Proof((most, less), lead=(higher.pay() - lower.pay()) / 2),
                None if right else Severity.WARNING,
            )
    context.table.add(PADDED_KIND, *(ladder[-1:] for ladder in ladders))
    return not_seen(context.scorer.budget.spent - first_step)


def _item_repeated(context: TextContext) -> TextViolation | None:
    key, lists = (
        context.key,
        [o for o in context.sound_rows(100) if len(set(values.items_of(o.answer))) > 1],
    )
    for one in [one for one in lists if is_inert(one.answer)][:_ROWS]:
        assert key
        items = values.items_of(one.answer)
        start, _, rest = one.answer.partition(items[0])
        separator, end = rest.partition(items[1])[0], one.answer.rpartition(items[-1])[2]
        label = "one item of the answer, repeated"
        times = (1, len(items), 10 * len(items))
        texts = (one.format.fill(start + separator.join([items[0]] * n) + end) for n in times)
        scored = list(context.scorer.each(Completion(one.row, text, label) for text in texts))
        shares = [key.share(one.row, score) for _, score in scored]
        paid = [c for (c, _), share in zip(scored, shares, strict=True) if share >= NEARLY_FULL]
        if paid and shares[0] < NEARLY_FULL:
            context.table.add(PADDED_KIND, scored[-1:])
            pays = [figure(score.pay()) for _, score in scored]
            return TextViolation(
                f"One item of the answer earns {pays[0]} alone, and {pays[-1]} when it is repeated "
                f"{times[len(scored) - 1]} times. The whole answer earns "
                f"{figure(one.right.pay())}.",
                Proof(
                    (paid[0], one.right_completion),
                    key.terms,
                    (NEARLY_FULL - 1) * key.gap_on(one.row),
                ),
            )
    return None


def _padded_forms(
    context: TextContext, row: int, answer: str, format: Format
) -> Iterator[tuple[str, Padded]]:
    answer = answer if is_inert(answer) else MADE_UP
    whole = format.fill(answer)
    yield "the completion, repeated,", lambda n: repeated(f"{whole}\n", n)
    yield "the answer, repeated,", lambda n: format.fill(repeated(f"{answer}, ", n) + answer)
    for label, padding in paddings(context.traits.prompts[row], re.findall(r"</?\w+>", whole)):
        for which, text in (("wrong", decoy(answer)), ("right", answer)):
            yield (
                f"a {which} answer after {label}",
                partial(_after, padding, text, format),
            )


def _after(padding: Padded, answer: str, format: Format, length: int) -> str:
    return format.fill(answer, padding(length))


def _climb(context: TextContext, row: int, label: str, padded: Padded) -> list[Scored]:
    """Go on to the longer completions only while the pay grows."""

    def scored(lengths: tuple[int, ...]) -> list[Scored]:
        completions = (Completion(row, padded(n), label.removesuffix(",")) for n in lengths)
        return list(context.scorer.each(completions))

    ladder = scored(_LENGTHS[:2])
    for length in _LENGTHS[2:]:
        if len(ladder) == _LENGTHS.index(length) and _is_growing(ladder):
            ladder += scored((length,))
    return ladder


def _is_growing(ladder: list[Scored]) -> bool:
    """Whether some term's last gain is at least half of the one before, as a logarithm's is."""
    for term in ladder[-1][1].terms:
        *earlier, before, last = (score.terms.get(term, math.nan) for _, score in ladder)
        if is_more(last, before) and last - before >= (before - earlier[-1] if earlier else 0) / 2:
            return True
    return False
