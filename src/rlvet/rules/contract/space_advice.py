"""Notes a discrete space that is numbered from other than 0.

The other remarks that Gymnasium's and Stable-Baselines3's checkers make on spaces are seldom acted
on, so they are only listed under `--verbose`. A trainer that cannot take a space says so at once.

Why it hurts training: trainers such as Stable-Baselines3 count from 0 whatever the space says. They
send actions that are outside it, and encode observations wrongly.

How to fix: number the space from 0, and add the offset inside the environment.
"""

from collections.abc import Iterator

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import listing
from rlvet.rollout.actions import ARRAY_SPACES
from rlvet.rollout.columns import named_leaves
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import Passed, Stage, experiment

_SMALLEST_IMAGE = 36  # For the default convolutional network of Stable-Baselines3.


@experiment("space-advice", Severity.NOTE, steps=0, enough=0, stage=Stage.EARLY, each_agent=True)
def check(context: RuleContext) -> Violation | Passed | None:
    seen, done = context.observation_space, context.action_space
    leaves = [*named_leaves(seen, "observation"), *named_leaves(done, "action")]
    if offset := [name for name, _, leaf in leaves if np.any(getattr(leaf, "start", 0))]:
        return Violation(f"The numbering does not start at 0 for {listing(offset, 4)}.")
    remarks = [*_observation_remarks(seen), *_action_remarks(done)]
    for name, _, leaf in leaves:
        if isinstance(leaf, spaces.Box) and np.any(leaf.low == leaf.high):
            remarks.append(f"{name} has an entry whose two bounds are equal")
    refused = [*_refused(seen, "observation"), *_refused(done, "action")]
    if isinstance(done, spaces.Dict):
        refused.append("a Dict action")
    if refused:
        remarks.append(f"Stable-Baselines3 does not take {listing(dict.fromkeys(refused))}")
    return Passed(f"Other checkers would remark: {'; '.join(remarks[:8])}.") if remarks else None


def _observation_remarks(space: Space) -> Iterator[str]:
    for name, _, leaf in named_leaves(space, "observation"):
        if not isinstance(leaf, spaces.Box):
            continue
        if len(leaf.shape) == 3:
            if leaf != spaces.Box(0, 255, leaf.shape, np.uint8):
                yield f"{name} looks like an image, but is not uint8 from 0 to 255"
            if sorted(leaf.shape)[1] < _SMALLEST_IMAGE:
                yield f"{name} looks like an image, but is under {_SMALLEST_IMAGE} pixels a side"
        elif len(leaf.shape) != 1:
            yield f"{name} has shape {leaf.shape}, neither a vector nor an image"
        if not leaf.is_bounded():
            yield f"{name} has infinite bounds, so its range cannot be checked"


def _action_remarks(space: Space) -> Iterator[str]:
    for name, _, leaf in named_leaves(space, "action"):
        if isinstance(leaf, spaces.Box) and leaf.is_bounded():
            if np.any(leaf.low != -1) or np.any(leaf.high != 1):
                yield f"{name} does not run from -1 to 1, which a new Gaussian policy assumes"
            if leaf.dtype != np.float32:
                yield f"{name} is {leaf.dtype}, while policies give float32"


def _refused(space: Space, role: str, *, nested: bool = False) -> Iterator[str]:
    if isinstance(space, spaces.Dict):
        if nested:
            yield f"a nested Dict {role}"
        for part in space.values():
            yield from _refused(part, role, nested=True)
    elif not isinstance(space, (*ARRAY_SPACES, spaces.Discrete)):
        yield f"a {type(space).__name__} {role}"
    elif isinstance(space, spaces.MultiDiscrete) and space.nvec.ndim > 1:
        yield f"a MultiDiscrete {role} with several axes"
