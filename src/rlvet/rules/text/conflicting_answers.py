"""Finds rows of a text reward's dataset that have the same prompt and different answers.

Two answers do not conflict if the reward pays each on the other's row.

Why it hurts training: the same completion is rewarded on one row and punished on the other.

How to fix: correct the wrong row, or add to the prompt whatever tells the two apart.
"""

from itertools import islice

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import count, quoted
from rlvet.rules.rule import NotApplicable
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_answers,
    require_prompts,
    text_rule,
)
from rlvet.text import values
from rlvet.text.context import TextContext
from rlvet.text.proof import Proof

_MOST_TRIED = 20


@text_rule("conflicting-answers", "learning", Severity.WARNING, priority=Priority.LAST, shows=None)
def check(context: TextContext) -> TextOutcome:
    total, key = len(require_prompts(context)), context.key
    if not context.repeated_prompts:
        return not_seen(total, "row")
    if key and key.paid and not key.is_compared:
        raise NotApplicable("The reward checks a solution without the stored answer.")
    answers, conflicts = require_answers(context), []
    for rows in context.repeated_prompts:
        first, *others = [row for row in rows if row in answers] or [rows[0]]
        conflicts += [
            (first, row) for row in others if not values.are_same(answers[first], answers[row])
        ][:1]
    for first, row in islice(conflicts, _MOST_TRIED):
        shown: tuple[Completion, ...] = ()
        if key and first in key.paid:
            one = key.rows[first]
            shown = (
                one.right_completion,
                Completion(first, one.format.fill(answers[row]), "the other row's answer"),
            )
            if key.share(first, context.scorer.all(shown[1:])[0]) > 0.5:
                continue
        return TextViolation(
            f"Different answers are stored for {count(len(conflicts), 'prompt')}. For one, "
            f"{context.place_of(first)} has {quoted(answers[first])}, and {context.place_of(row)} "
            f"has {quoted(answers[row])}.",
            Proof(shown),
        )
    return not_seen(total, "row")
