"""Finds completions that score differently now than in their `--completions` log.

rlvet has no tokenizer and stands at the first step of a run, so a term that counts tokens or
follows a schedule may differ for that reason alone.

Why it hurts training: the run did not get the reward that you are testing. It may have met a
timeout, another thread, other data or an older version.

How to fix: if you have not changed the reward since, find what differs in the trainer's call.
"""

import math
from collections import defaultdict

from rlvet.core.text import Completion
from rlvet.core.violation import Severity
from rlvet.core.wording import figure
from rlvet.rules.rule import NotApplicable
from rlvet.rules.text_rule import (
    Priority,
    TextOutcome,
    TextViolation,
    not_seen,
    require_log,
    text_rule,
)
from rlvet.text.context import TextContext
from rlvet.text.proof import Proof

_FLOAT32 = 1e-4


@text_rule("log-mismatch", "contract", Severity.WARNING, priority=Priority.LAST, shows=None)
def check(context: TextContext) -> TextOutcome:
    entries = [
        (entry, score) for group in require_log(context) for entry, score in group if entry.logged
    ]
    if not entries:
        raise NotApplicable("The log has no column named after one of the reward's functions.")
    differing = defaultdict[str, list[tuple[Completion, float, float]]](list)
    for entry, score in entries:
        for term, then in entry.logged.items():
            if (weight := context.traits.weights[term]) and not score.failures:
                now = score.terms.get(term, math.nan) / weight
                is_same = math.isclose(then, now, rel_tol=_FLOAT32, abs_tol=_FLOAT32**2)
                if not is_same and not (math.isnan(then) and math.isnan(now)):
                    differing[term].append((entry.completion, then, now))
    found = []
    for term, some in differing.items():
        completion, then, now = min(some, key=lambda one: len(one[0].text))
        message = (
            f"{term} scores {len(some):,} of {len(entries):,} logged completions differently now. "
            f"One was logged as {figure(then)}, and gets {figure(now)}."
        )
        found.append(TextViolation(message, Proof((completion,))))
    return found or not_seen(len(entries), "logged completion")
