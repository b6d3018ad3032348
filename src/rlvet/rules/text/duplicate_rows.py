"""Finds rows of a text reward's dataset that repeat another row's prompt.

It is a note if under one row in ten is a repeat, as happens by chance among generated rows.

Why it hurts training: an epoch holds fewer problems than it seems to, and the model may learn the
repeated ones by heart.

How to fix: remove the copies. To repeat the data on purpose, train for more epochs.
"""

from rlvet.core.violation import Severity
from rlvet.core.wording import count
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_prompts,
    text_rule,
)
from rlvet.text import values
from rlvet.text.context import TextContext


@text_rule("duplicate-rows", "learning", Severity.WARNING, priority=Priority.LAST, shows=None)
def check(context: TextContext) -> TextOutcome:
    total, answers = len(require_prompts(context)), context.answers
    copies = [
        (first, row)
        for first, *others in context.repeated_prompts
        for row in others
        if values.are_same(answers.get(first, ""), answers.get(row, ""))
    ]
    if not copies:
        return not_seen(total, "row")
    first, row = copies[0]
    return TextViolation(
        f"Of {count(total, 'row')}, {len(copies):,} repeat{'s' * (len(copies) == 1)} an earlier "
        f"one. For one, {context.place_of(row)} is the same as {context.place_of(first)}.",
        severity=None if 10 * len(copies) >= total else Severity.NOTE,
    )
