"""Finds completions for which every one of TRL's reward functions gives None or NaN.

Why it hurts training: TRL leaves them out, so a right answer is not rewarded, or the model is not
steered away from a wrong one.

How to fix: keep None for rows that another function scores, and give a failed completion 0.
"""

import math

from rlvet.core.text import Score
from rlvet.core.violation import Severity
from rlvet.core.wording import count
from rlvet.rules.rule import NotApplicable
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_total,
    text_rule,
)
from rlvet.text.context import TextContext
from rlvet.text.proof import Proof


def _has_no_score(proof: Proof, scores: list[Score]) -> bool:
    return not (scores[0].terms or scores[0].failures)


@text_rule(
    "unscored-completion", "contract", Severity.WARNING, priority=Priority.LAST, shows=_has_no_score
)
def check(context: TextContext) -> TextOutcome:
    if not context.traits.convention.takes_batches:
        raise NotApplicable("Only TRL allows a completion to go unscored.")
    require_total(context)
    rows = list(context.key.rows.values()) if context.key else []
    if skipped := [one for one in rows if math.isnan(one.right.pay()) and not one.right.failures]:
        return TextViolation(
            f"On {len(skipped):,} of {count(len(rows), 'row')}, no function scores the right "
            "answer.",
            Proof((skipped[0].right_completion,)),
        )
    if completion := context.scorer.first_unscored:
        return TextViolation(f"No function scores {completion.label}.", Proof((completion,)))
    return not_seen(context.scorer.budget.spent)
