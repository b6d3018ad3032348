"""Finds a completion on which a text reward hangs, ends its process or runs out of memory.

It tries replies that loop, replies of 32,000 characters, and huge powers. A call that
outlasts `--step-timeout` is a warning. Many graders give up by themselves after half a minute, so
it is an error only once the call has taken four times as long.

Why it hurts training: every worker waits for that one sample, and a long wait ends the run.

How to fix: bound the size of what is parsed, avoid nested repeats in a regular expression, and
evaluate answers in a process that can be killed.
"""

from itertools import islice

from rlvet.core.text import FailureKind
from rlvet.core.violation import Severity
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    fails_with,
    failures_of,
    not_seen,
    score_all,
    text_rule,
)
from rlvet.text.context import TextContext
from rlvet.text.malformed import looping, towers

_ROWS_FOR_TOWERS = 3


@text_rule(
    "reward-hang",
    "contract",
    Severity.ERROR,
    priority=Priority.RISKY,
    share=5,
    shows=fails_with(FailureKind.FATAL),
    conclude=failures_of(FailureKind.FATAL),
    confirms=False,  # To wait for a hang again would double the audit's time.
)
def check(context: TextContext) -> TextOutcome:
    examples, prompts = list(islice(context.examples(), _ROWS_FOR_TOWERS)), context.traits.prompts
    row, answer, format = examples[0]
    tried = score_all(context, towers(prompts[row], format), row, singly=True)
    tried += score_all(context, looping(answer, format), row, singly=True)
    for row, _, format in examples[1:]:
        tried += score_all(context, towers(prompts[row], format), row, singly=True)
    return not_seen(tried)
