"""Finds a completion on which a text reward raises an exception.

It tries replies that are empty, cut off or misshapen, and answers of the wrong type or size.
Every row is scored, those with no answer too.

Why it hurts training: the trainer does not catch it, so one such sample ends the run.

How to fix: treat whatever cannot be parsed as a wrong answer.
"""

from contextlib import suppress
from itertools import islice

from rlvet.core.text import Completion, FailureKind
from rlvet.core.violation import Severity
from rlvet.rules.text_rule import (
    TextOutcome,
    fails_with,
    failures_of,
    not_seen,
    score_all,
    text_rule,
)
from rlvet.text.context import TextContext
from rlvet.text.discovery import MADE_UP, TRIAL
from rlvet.text.malformed import misshapen, oversized
from rlvet.text.scorer import RewardStopped

_ROWS = 8


@text_rule(
    "reward-exception",
    "contract",
    Severity.ERROR,
    share=5,
    shows=fails_with(FailureKind.RAISED),
    conclude=failures_of(FailureKind.RAISED),
)
def check(context: TextContext) -> TextOutcome:
    examples = list(islice(context.examples(), _ROWS))
    tried = sum(score_all(context, misshapen(a, format), row) for row, a, format in examples)
    row, _, format = examples[0]
    scored = context.key.rows if context.key else {}
    text = format.fill(MADE_UP)
    rest = (Completion(other, text, TRIAL) for other in context.order if other not in scored)
    tried += sum(1 for _ in context.scorer.each(rest))
    with suppress(RewardStopped):  # That is for reward-hang to report.
        tried += score_all(context, oversized(format), row, singly=True)
    return not_seen(tried)
