"""Finds spaces that hold nothing, or that no policy can cover.

An empty Dict or Tuple, and a lower bound above its upper one, are errors. An action with no finite
bound is a warning, or a note if a wrapper made it so.

Why it hurts training: trainers size and scale their networks from the spaces, and fail on these.

How to fix: remove the empty part, correct the bounds, and give each action the range that the
environment really uses.
"""

from collections.abc import Iterator

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.violation import Severity, Violation
from rlvet.rollout.columns import named_leaves
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import Stage, experiment


@experiment("invalid-space", Severity.ERROR, steps=0, enough=0, stage=Stage.EARLY)
def check(context: RuleContext) -> list[Violation]:
    problems = [*_empty_parts(context.observation_space, "observation_space")]
    problems += _empty_parts(context.action_space, "action_space")
    found = [Violation(" ".join(problems))] if problems else []
    for name, _, space in named_leaves(context.action_space, "action_space"):
        if isinstance(space, spaces.Box) and not space.is_bounded():
            message = f"{name} has an infinite bound, which Stable-Baselines3 refuses: {space}."
            # ClipAction, for one, declares no bounds on purpose.
            is_wrapped = context.adapter.has_wrapped_action_space
            severity = Severity.NOTE if is_wrapped else Severity.WARNING
            return [*found, Violation(message, severity=severity, cause="unbounded")]
    return found


def _empty_parts(space: Space, name: str) -> Iterator[str]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        if not len(space):
            yield f"{name} is an empty {type(space).__name__}."
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _empty_parts(part, f"{name}[{key!r}]")
    elif isinstance(space, spaces.Box) and np.any(space.low > space.high):
        yield f"{name} has a lower bound above its upper bound."
    elif isinstance(space, spaces.Box) and not space.low.shape == space.high.shape == space.shape:
        yield f"{name} has bounds of a shape other than its own."
