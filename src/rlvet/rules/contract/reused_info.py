"""Finds an `info` that the environment overwrites after returning it.

Why it hurts training: loggers, and replay buffers that keep `info`, end up with the latest values
for every step. Keys that wrappers add also stay in it for later episodes.

How to fix: return a new dict on every call, with copies of any arrays or lists in it.
"""

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rules.overwrites import find_overwrite
from rlvet.rules.paired_play import first_violation
from rlvet.rules.rule import experiment


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    return find_overwrite(context, reproducer, "info", lambda: context.session.raw_result[1])


@experiment("reused-info", Severity.WARNING, recheck=observe, steps=300)
def check(context: RuleContext) -> Violation | None:
    return first_violation(context, observe, plays=1)
