"""Finds a result of a text reward that its trainer cannot use.

TRL needs one number for each completion, where None and NaN mean "not my row". Every other
convention needs a finite number, or a dict with one under "score".

Why it hurts training: the run stops, or NaN spreads to the gradient.

How to fix: return a finite number on every path through the function.
"""

from rlvet.core.text import FailureKind
from rlvet.core.violation import Severity
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    fails_with,
    failures_of,
    not_seen,
    require_trial,
    text_rule,
)
from rlvet.text.context import TextContext


@text_rule(
    "unusable-score",
    "contract",
    Severity.ERROR,
    priority=Priority.LAST,
    shows=fails_with(FailureKind.UNUSABLE),
    conclude=failures_of(FailureKind.UNUSABLE),
)
def check(context: TextContext) -> TextOutcome:
    require_trial(context)
    return not_seen(context.scorer.budget.spent)
