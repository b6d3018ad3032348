"""Reads an action mask, and keeps play within it."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.wording import show, type_name


class MaskError(ValueError):
    """A mask that no trainer could use. The message completes "The action mask ..."."""


def choice_counts(space: Space) -> list[int] | None:
    """Return the number of choices in each part of an action, for spaces that take masks."""
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    if isinstance(space, spaces.MultiDiscrete) and space.nvec.ndim == 1:
        return space.nvec.tolist()
    if isinstance(space, spaces.MultiBinary) and len(space.shape) == 1:
        return [2] * space.shape[0]
    return None


def parse_mask(space: Space, mask: Any) -> list[np.ndarray] | None:
    """Return which choices each part allows, or None if the mask's meaning is the author's own."""
    counts = choice_counts(space)
    if counts is None or mask is None:
        return None
    try:
        in_parts = isinstance(mask, tuple | list) and len(mask) == len(counts) < sum(counts)
        flat = np.concatenate(mask, axis=None) if in_parts else np.asarray(mask).ravel()
    except ValueError:
        raise MaskError(f"is {show(mask)}, which is no array") from None
    if flat.dtype.kind not in "biuf":
        raise MaskError(f"is {type_name(mask)} ({show(mask)}), not an array of 0 and 1")
    if flat.size != sum(counts):
        if isinstance(space, spaces.Discrete):
            raise MaskError(f"has {flat.size} entries, but there are {sum(counts)} actions")
        return None  # A joint mask over all combinations, or Gymnasium's three-valued one.
    allowed = flat == 1
    if not (allowed | (flat == 0)).all():
        raise MaskError(f"holds values other than 0 and 1: {show(mask)}")
    return np.split(allowed, np.cumsum(counts)[:-1]) if len(counts) > 1 else [allowed]


def usable_mask(space: Space, mask: Any) -> list[np.ndarray] | None:
    try:
        return parse_mask(space, mask)
    except MaskError:
        return None


def legalise(space: Space, action: Any, mask: Any, step: int) -> Any:
    """Return the action if it is allowed, and otherwise an allowed one, the same every time."""
    parts = usable_mask(space, mask)
    if parts is None:
        return action
    start = getattr(space, "start", 0)
    indices = np.atleast_1d(action - start).tolist()
    if all(allowed[index] for allowed, index in zip(parts, indices, strict=True)):
        return action
    for part, allowed in enumerate(parts):
        legal = np.flatnonzero(allowed)
        if legal.size and not allowed[indices[part]]:
            indices[part] = legal[hash((indices[part], step, part)) % legal.size]
    legal_action = (np.array(indices) + start).astype(space.dtype)
    return legal_action[0] if isinstance(space, spaces.Discrete) else legal_action
