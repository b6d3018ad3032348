"""Finds an environment that changes the action object it is given, at once or on a later call.

Why it hurts training: a learner that stores the action after stepping records one that it did not
choose, and computes its probabilities and values for the wrong action.

How to fix: copy the action before changing or keeping it, and avoid in-place operators such
as *= on it.
"""

from collections import deque
from typing import Any

from gymnasium import spaces

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference
from rlvet.rules.paired_play import first_violation
from rlvet.rules.rule import NotApplicable, experiment


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    session, found = context.session, list[Violation]()
    recent: deque[tuple[int, Any]] = deque(maxlen=2)

    def look() -> None:
        episode = session.episode
        if episode.length and not found:
            recent.append((episode.length, session.sent))
            for step, sent in recent:
                if change := difference(episode.actions[step - 1], sent, "action"):
                    message = (
                        f"Step {step} was given {change.name} = {change.first}. After step "
                        f"{episode.length}, the caller's own object held {change.second}."
                    )
                    found.append(
                        Violation(message, Reproducer((session.script(episode),)), episode.length)
                    )

    context.play(reproducer.episodes[-1], between=look)
    return found[0] if found else None


@experiment("mutated-action", Severity.WARNING, recheck=observe, steps=600)
def check(context: RuleContext) -> Violation | None:
    if isinstance(context.action_space, spaces.Discrete):
        raise NotApplicable("A Discrete action cannot be changed in place.")
    return first_violation(context, observe, plays=1)
