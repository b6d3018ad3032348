"""Finds a completion on which a text reward raises an exception.

It tries replies that are empty, cut off or misshapen, and answers of the wrong type or size.

Why it hurts training: the trainer does not catch it, so one such sample ends the run.

How to fix: treat whatever cannot be parsed as a wrong answer.
"""

from contextlib import suppress
from itertools import islice

from rlvet.core.text import FailureKind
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
    with suppress(RewardStopped):  # That is for reward-hang to report.
        tried += score_all(context, oversized(format), row, singly=True)
    return not_seen(tried)
