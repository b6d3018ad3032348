"""Finds an ordinary spelling of the right answer that a text reward refuses.

It tries commas between thousands, a last full stop or line break, letter case, trailing zeros and
other forms of a fraction, but none that the prompt rules out.

Why it hurts training: right answers are ranked with the wrong ones, so the model spends its updates
on guessing a spelling.

How to fix: normalise both answers before comparing them, or say in the prompt how to write one.
"""

from collections import defaultdict

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import listing
from rlvet.rules.rule import NotApplicable
from rlvet.rules.text_rule import (
    TextOutcome,
    TextViolation,
    not_seen,
    of_rows,
    require_key,
    text_rule,
)
from rlvet.text.context import TextContext
from rlvet.text.proof import Proof
from rlvet.text.scorer import Scored
from rlvet.text.spellings import spellings

_ROWS = 100


@text_rule("refused-spelling", "semantics", Severity.WARNING, share=3)
def check(context: TextContext) -> TextOutcome:
    key, is_exact = require_key(context), context.traits.convention.takes_answer_alone
    completions = [
        Completion(one.row, text, f"the right answer with {label}")
        for one in key.telling_rows[:_ROWS]
        for label, text in spellings(
            one.answer, context.traits.prompts[one.row], one.format, is_exact=is_exact
        )
    ]
    if not completions:
        raise NotApplicable("The prompts allow no other spelling that rlvet knows.")
    tried = defaultdict[str, list[Scored]](list)
    for scored in context.scorer.each(completions):
        tried[scored[0].label].append(scored)
    context.table.add("right, respelled", *tried.values(), worst=True)
    refused = {
        label: some
        for label, scored in tried.items()
        if 2 * len(some := [c for c, s in scored if key.share(c.row, s) < 0.5]) >= len(scored)
    }
    if not refused:
        return not_seen(sum(map(len, tried.values())))
    label, *others = refused
    completion = refused[label][0]
    also = [one.removeprefix("the right answer with ") for one in others]
    return TextViolation(
        f"T{label[1:]} is refused on {of_rows(len(refused[label]), len(tried[label]))}."
        + (f" So is one with {listing(also).replace(' and ', ' or ')}." if also else ""),
        Proof(
            (key.rows[completion.row].right_completion, completion),
            key.terms,
            key.gap_on(completion.row) / 2,
        ),
    )
