"""Finds scores from TRL's reward functions that depend on the rest of the batch.

It is an error if they change with the batch's order, and a warning if they change when other
prompts' groups join it. A reward may compare the completions of one group.

Why it hurts training: a completion is credited with what another did, or is judged by another
row's answer.

How to fix: read each column at the completion's own index, and keep no state between completions.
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


@text_rule("batch-dependence", "contract", Severity.ERROR, priority=Priority.FIRST, shows=None)
def check(context: TextContext) -> TextOutcome:
    if not context.traits.convention.takes_batches:
        raise NotApplicable("The reward is given one completion at a time.")
    for changed in require_trial(context, CallDifference.ORDER):
        return changed_score(changed, "when the batch is reversed")
    for changed in require_trial(context, CallDifference.OTHER_PROMPTS):
        return changed_score(changed, "when other prompts share its batch", Severity.WARNING)
    return not_seen(context.calling.completions)
