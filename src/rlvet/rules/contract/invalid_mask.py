"""Finds action masks that a trainer cannot use.

The mask comes from `action_masks()`, or from the key `action_mask` in the observation or `info`.
It may have any form that the space's `sample(mask=...)` takes, or be flat as for MaskablePPO.

For Discrete actions, a mask of the wrong length is an error, and so is one that holds anything but
numbers. A mask in another form, which rlvet then cannot keep to, is a warning. So is one that
allows nothing while the episode goes on, or that is there on some steps and missing on others.

Why it hurts training: a mask that is missing or does not fit stops the trainer. With nothing
allowed, a masked policy picks an illegal action.

How to fix: give a 0 or 1 for every action, from reset() too, and end the episode when no action
is left.
"""

from collections.abc import Iterator
from typing import Any

from gymnasium import Space

from rlvet.core.episode import Episode
from rlvet.core.violation import Severity
from rlvet.core.wording import moment
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rollout.masks import MaskError, UnknownForm, read_mask
from rlvet.rules.rule import episode_rule


@episode_rule("invalid-mask", Severity.ERROR)
def check(batch: Batch) -> Iterator[FaultyStep]:
    if set(map(type, batch.column("masks"))) <= {type(None)}:
        return
    for episode, masks in batch.masks_in_force():
        yield from _problems(batch.action_space, episode, masks)


def _problems(space: Space, episode: Episode, masks: list[tuple[int, Any]]) -> Iterator[FaultyStep]:
    """Yield the first of each severity."""
    reported = set()
    for step, mask in masks:
        problem = _change(mask, *masks[0]) or _mismatch(space, mask)
        if problem and problem[1] not in reported:
            text, severity = problem
            reported.add(severity)
            message = f"{moment(step).capitalize()}, the action mask {text}."
            yield FaultyStep(episode, step, message, severity)


def _change(mask: Any, first_step: int, first_mask: Any) -> tuple[str, Severity] | None:
    if (mask is None) == (first_mask is None):
        return None
    first = f"step {first_step}" if first_step else "reset()"
    if mask is None:
        return f"is missing, though {first} gave one", Severity.WARNING
    return f"appears, though {first} gave none", Severity.WARNING


def _mismatch(space: Space, mask: Any) -> tuple[str, Severity] | None:
    try:
        open_parts = read_mask(space, mask).open_parts()
    except UnknownForm as error:
        return f"{error}, so rlvet cannot keep to it", Severity.WARNING
    except MaskError as error:
        return str(error), Severity.ERROR
    if all(open_parts):
        return None
    # No trainer stops at this, and the author may mean that any action is a pass.
    where = " in one part of the action" if any(open_parts) else ""
    return f"allows nothing{where}, yet the episode goes on", Severity.WARNING
