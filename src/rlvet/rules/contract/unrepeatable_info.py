"""Notes an `info` that differs between two plays of the same seed and actions.

Why it hurts training: it does no harm if the value is a timing or a count of episodes. A logged
score that cannot be repeated does, and Gymnasium's checker rejects either.

How to fix: compute the value from this episode alone, or leave it out of info.
"""

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import moment
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference
from rlvet.rules.paired_play import first_violation
from rlvet.rules.rule import experiment


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    first, second = (context.play(reproducer.episodes[-1], whole=True) for _ in range(2))
    for step, infos in enumerate(zip(first.infos, second.infos, strict=False)):
        if change := difference(*infos, "info"):
            message = (
                f"With the same seed and actions, {change.name} {moment(step)} was "
                f"{change.first} and then {change.second}."
            )
            return Violation(message, Reproducer((context.session.script(first, step),)), step)
    return None


@experiment(
    "unrepeatable-info", Severity.NOTE, recheck=observe, steps=200, compares=True, watched=False
)
def check(context: RuleContext) -> Violation | None:
    return first_violation(context, observe, lengths=(10, 40))
