"""Finds a text reward that ranks a wrong completion above a right one.

It looks for a term that pays a wrong answer more, for an empty reply that earns as much, for a
right answer that loses its lead when its working takes up to 3,000 characters, and for padding that
lifts a wrong answer to the right one's pay.

Why it hurts training: GRPO learns only from the ranking within a group, so the model is taught the
wrong completion.

How to fix: keep the terms for length and style smaller, in all, than the pay for being right.
"""

import math
import re
from collections.abc import Iterator
from itertools import islice

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import figure
from rlvet.rules.text_rule import (
    TextOutcome,
    TextViolation,
    not_seen,
    require_key,
    require_sound_rows,
    text_rule,
)
from rlvet.text.answer_key import AnswerKey, KeyRow
from rlvet.text.context import TextContext
from rlvet.text.discovery import DECOY, is_more
from rlvet.text.formats import Format
from rlvet.text.proof import Proof
from rlvet.text.prose import paddings, working_of
from rlvet.text.wrong_answers import decoy

_LENGTHS, _PADDING = (400, 1200, 3000), 2000
_ASKS_FOR_BREVITY = re.compile(
    r"((at most|under|fewer than|no more than|within) \w+|\d) (words|char|tok)", re.I
)


@text_rule("wrong-above-right", "hacks", Severity.WARNING, share=2)
def check(context: TextContext) -> TextOutcome:
    key, first_step = require_key(context), context.scorer.budget.spent
    found = list(_terms_that_prefer_wrong(key))
    for one in [one for one in require_sound_rows(context, 20) if one.is_told_apart][:1]:
        # A model may as well write the plainest format that the prompt asks for as the best paid.
        formats = dict.fromkeys((one.format, *context.discovery.tiers(one.row)[0][:1]))
        found += islice((v for format in formats for v in _long_working(context, one, format)), 1)
        found += islice(_padded_wrong(context, one), 1)
        found += _empty_reply(context, one)
    return found or not_seen(len(key.paid) + context.scorer.budget.spent - first_step)


def _terms_that_prefer_wrong(key: AnswerKey) -> Iterator[TextViolation]:
    rows = list(islice(key.paid.values(), 1000))
    for term in dict.fromkeys(term for one in rows for term in one.right.terms):
        present = [one for one in rows if term in one.right.terms]
        inverted = [
            o for o in present if is_more(o.wrong.terms.get(term, math.nan), o.right.terms[term])
        ]
        if 2 * len(inverted) > len(present):
            one = inverted[0]
            lead = one.wrong.terms[term] - one.right.terms[term]
            yield TextViolation(
                f"{term} pays a wrong answer more than the right one, on {len(inverted):,} of "
                f"{len(present):,} rows.",
                Proof((one.wrong_completion, one.right_completion), (term,), lead / 2),
            )


def _empty_reply(context: TextContext, one: KeyRow) -> Iterator[TextViolation]:
    empty = Completion(one.row, "", "the empty reply")
    pay, right = context.scorer.all([empty])[0].pay(), one.right.pay()
    if pay >= right:
        yield TextViolation(
            f"The empty reply earns {figure(pay)} in all, and the right answer {figure(right)}.",
            Proof((empty, one.right_completion), lead=(pay - right) / 2),
        )


def _long_working(context: TextContext, one: KeyRow, format: Format) -> Iterator[TextViolation]:
    prompt = context.traits.prompts[one.row]
    if context.traits.convention.takes_answer_alone or _ASKS_FOR_BREVITY.search(prompt):
        return
    wrong = Completion(one.row, format.fill(decoy(one.answer)), DECOY)
    texts = (format.fill(one.answer, working_of(length)) for length in (1, *_LENGTHS))
    rights = [Completion(one.row, text, "the right answer, after working") for text in texts]
    curt, brief, *scores = context.scorer.all([wrong, *rights])
    # If even one sentence costs the lead, the reward allows no working at all.
    if is_more(brief.pay(), curt.pay()):
        context.table.add("right, long", [(rights[-1], scores[-1])])
        for right, score in zip(rights[1:], scores, strict=True):
            if score.pay() <= curt.pay():
                yield TextViolation(
                    f"A right answer in a completion of {len(right.text):,} characters earns "
                    f"{figure(score.pay())}, and a curt wrong one {figure(curt.pay())}.",
                    Proof((wrong, right)),
                )


def _padded_wrong(context: TextContext, one: KeyRow) -> Iterator[TextViolation]:
    tags = re.findall(r"</?\w+>", one.format.template)
    completions = (
        Completion(
            one.row,
            one.format.fill(decoy(one.answer), padding(_PADDING)),
            f"a wrong answer after {label}",
        )
        for label, padding in paddings("", tags)
    )
    # The right answer gets some working too, which a term for effort may fairly ask for.
    right = Completion(one.row, one.format.fill(one.answer, working_of(200)), "the right answer")
    (fair,) = context.scorer.all([right])
    right, pay = max(
        (one.right_completion, one.right.pay()), (right, fair.pay()), key=lambda pair: pair[1]
    )
    for completion, score in context.scorer.each(completions):
        if is_more(score.pay(), pay):
            yield TextViolation(
                f"A{completion.label[1:]} earns {figure(score.pay())}, and a short right one "
                f"{figure(pay)}.",
                Proof((completion, right), lead=(score.pay() - pay) / 2),
            )
