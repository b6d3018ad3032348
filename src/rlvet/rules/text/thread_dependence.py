"""Finds a verl reward whose scores change off the main thread, or when threads call it at once.

Why it hurts training: verl calls a function that is not async from a pool of threads, so the scores
in training are not the ones in your tests. A timeout by signal fails there, and often gives 0.

How to fix: use no signal handlers and no shared state. For a timeout, use a process.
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


@text_rule("thread-dependence", "contract", Severity.ERROR, priority=Priority.FIRST, shows=None)
def check(context: TextContext) -> TextOutcome:
    if not context.traits.convention.uses_threads:
        raise NotApplicable("Its trainer does not call it from a pool of threads.")
    for changed in require_trial(context, CallDifference.THREAD):
        return changed_score(changed, "off the main thread, where verl calls it")
    for changed in require_trial(context, CallDifference.OTHER_THREADS):
        return changed_score(changed, "when several threads call at once, as verl's do")
    return not_seen(context.calling.completions)
