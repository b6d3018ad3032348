"""Finds a text reward that scores the same completion differently from one call to the next.

It is an error if a right answer is paid only once, or if scores follow the order of the calls.

Why it hurts training: GRPO takes the noise, or what earlier calls left behind, for a difference
between completions.

How to fix: keep no state between calls, and ask a model judge at temperature 0. If the noise is
meant, pass --nondeterministic.
"""

from rlvet.core.violation import Severity
from rlvet.rules.rule import NotApplicable
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    changed_score,
    not_seen,
    require_trial,
    text_rule,
)
from rlvet.text.calling import CallDifference
from rlvet.text.context import TextContext


@text_rule("unrepeatable-score", "contract", Severity.WARNING, priority=Priority.FIRST, shows=None)
def check(context: TextContext) -> TextOutcome:
    if context.target.nondeterministic:
        raise NotApplicable("The reward is declared nondeterministic.")
    for changed in require_trial(context, CallDifference.NOTHING):
        if context.calling.is_paid_once:
            return changed_score(changed, "on every later call", Severity.ERROR)
        return changed_score(changed, "when the same call is made again")
    if not context.traits.convention.takes_batches:
        for changed in require_trial(context, CallDifference.ORDER):
            return changed_score(changed, "when the calls come in another order", Severity.ERROR)
    return not_seen(context.calling.completions)
