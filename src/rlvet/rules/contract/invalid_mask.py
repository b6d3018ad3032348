"""Finds action masks that a trainer cannot use.

The mask comes from `action_masks()`, or from the key `action_mask` in the observation or `info`.
One of the wrong length, or that allows nothing while the episode goes on, is an error. One that
is there on some steps and missing on others is a warning.

Why it hurts training: with nothing allowed, a masked policy divides by zero or picks an illegal
action. A missing mask stops the trainer.

How to fix: give a 0 or 1 for every action, from reset() too, and end the episode when no action
is left.
"""

from collections.abc import Iterator
from typing import Any

from gymnasium import Space

from rlvet.core.episode import Episode
from rlvet.core.trial import Severity
from rlvet.core.wording import moment
from rlvet.rollout.masks import MaskError, parse_mask
from rlvet.rules.batch import Batch, Spot
from rlvet.rules.rule import episode_rule


@episode_rule("invalid-mask", Severity.ERROR)
def check(batch: Batch) -> Iterator[Spot]:
    if set(map(type, batch.column("masks"))) <= {type(None)}:
        return
    for episode, masks in batch.masks_in_force():
        if spot := _first_problem(batch.adapter.action_space, episode, masks):
            yield spot


def _first_problem(space: Space, episode: Episode, masks: list[tuple[int, Any]]) -> Spot | None:
    for step, mask in masks:
        start = f"{moment(step).capitalize()}, the action mask"
        if (mask is None) != (masks[0][1] is None):
            first = f"step {masks[0][0]}" if masks[0][0] else "reset()"
            change = (
                f"is missing, though {first} gave one"
                if mask is None
                else f"appears, though {first} gave none"
            )
            return Spot(episode, step, f"{start} {change}.", Severity.WARNING)
        try:
            parts = parse_mask(space, mask) or []
        except MaskError as error:
            return Spot(episode, step, f"{start} {error}.")
        if not all(allowed.any() for allowed in parts):
            # One part of a compound action may well have no use in some states.
            severity = Severity.ERROR if len(parts) == 1 else Severity.WARNING
            return Spot(
                episode, step, f"{start} allows nothing, yet the episode goes on.", severity
            )
    return None
