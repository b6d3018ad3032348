"""Finds observations that the environment overwrites after returning them.

In a vector environment, which may share its buffer on purpose, this is a warning. So it is with
several agents, if only the dict that holds their observations is reused.

Why it hurts training: a stored observation changes after the fact, so the learner sees the next
state in place of this one, or the next episode's start in place of the last state.

How to fix: return a copy, for example self.state.copy(), of each array in the observation.
"""

from dataclasses import replace

from rlvet.adapters.vector_env import VectorAdapter
from rlvet.core.kinds import Kind
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rules.overwrites import find_overwrite
from rlvet.rules.paired_play import first_violation
from rlvet.rules.rule import experiment

_NEW_DICT = "Return a new dict of the agents' observations from every call."


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    session = context.session
    violation = find_overwrite(context, reproducer, "observation", lambda: session.raw_result[0])
    if violation and context.traits.kind is Kind.MULTI_AGENT:
        own = find_overwrite(
            context, reproducer, "observation", lambda: dict(session.raw_result[0])
        )
        return own or replace(violation, severity=Severity.WARNING, fix=_NEW_DICT)
    if violation and isinstance(context.adapter, VectorAdapter):
        return replace(violation, severity=Severity.WARNING)
    return violation


@experiment("reused-observation", Severity.ERROR, recheck=observe, steps=500)
def check(context: RuleContext) -> Violation | None:
    return first_violation(context, observe, plays=1)
