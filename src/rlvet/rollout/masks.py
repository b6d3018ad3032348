"""Reads an action mask, and keeps play within it.

A mask has the form that its space's `sample(mask=...)` takes. For spaces made of choices it may
also be one flat array, as MaskablePPO takes it, or have an entry for each combination.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.wording import count, show, type_name
from rlvet.rollout.allowed_actions import (
    AllowedActions,
    AllowedAlternatives,
    AllowedCharacters,
    AllowedChoices,
    AllowedCombinations,
    AllowedGraph,
    AllowedItems,
    AllowedParts,
)

CHOICE_SPACES = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class MaskError(ValueError):
    """A mask that no trainer could use. The message completes "The action mask ..."."""


class UnknownForm(MaskError):
    """A mask whose meaning may be the author's own."""


def read_mask(space: Space, mask: Any) -> AllowedActions:
    """Raises MaskError. A space that takes no mask, such as a Box, allows everything."""
    if mask is None:
        return AllowedActions()
    if isinstance(space, CHOICE_SPACES):
        return _choices(space, mask)
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return _parts(space, mask)
    if isinstance(space, spaces.OneOf):
        masks = _items(space, mask, len(space))
        return AllowedAlternatives(space, list(map(_read_part, space.spaces, masks)))
    if isinstance(space, spaces.Sequence):
        lengths, each = _items(space, mask, 2)
        return AllowedItems(space, _lengths(space, lengths), _read_part(space.feature_space, each))
    if isinstance(space, spaces.Text):
        return _characters(space, *_items(space, mask, 2))
    if isinstance(space, spaces.Graph):
        nodes, edges = _items(space, mask, 2)
        return AllowedGraph(_each(space.node_space, nodes), _each(space.edge_space, edges))
    return AllowedActions()


def allowed_by(space: Space, mask: Any) -> AllowedActions:
    """Like `read_mask`, but one that cannot be read allows everything. A rule reports it."""
    try:
        return read_mask(space, mask)
    except MaskError:
        return AllowedActions()


def is_readable(space: Space, mask: Any) -> bool:
    try:
        read_mask(space, mask)
    except MaskError:
        return False
    return True


def usable_mask(space: Space, mask: Any) -> list[np.ndarray] | None:
    """Return which choices each entry of an action allows, if the mask comes down to that."""
    allowed = allowed_by(space, mask)
    return allowed.entries if isinstance(allowed, AllowedChoices) else None


def legalise(space: Space, action: Any, mask: Any, step: int) -> Any:
    """Return the action if it is allowed, and otherwise an allowed one, the same every time."""
    return allowed_by(space, mask).nearest(action, step)


def _read_part(space: Space, mask: Any) -> AllowedActions:
    """A part's mask may depend on another part's choice, which gives it a shape of its own."""
    try:
        return read_mask(space, mask)
    except MaskError as error:
        raise UnknownForm(f"for {space} {error}") from None


def _choices(space: Any, mask: Any) -> AllowedActions:
    flat, counts = _flat(mask), _counts(space)
    if flat.size == sum(counts):
        flags = _flags(flat)
        entries = np.split(flags, np.cumsum(counts)[:-1]) if len(counts) > 1 else [flags]
        return AllowedChoices(space, entries)
    if isinstance(space, spaces.Discrete):
        raise MaskError(f"has {flat.size} entries, but there are {sum(counts)} actions")
    if isinstance(space, spaces.MultiBinary) and flat.size == len(counts):
        # 0 and 1 force that value, and 2 leaves it free. A bool can only say "may be switched on".
        may_be_off = np.ones_like(flat) if flat.dtype == bool else flat != 1
        return AllowedChoices(space, list(np.stack([may_be_off, flat != 0], axis=1)))
    if isinstance(space, spaces.MultiDiscrete) and flat.size == math.prod(counts):
        return AllowedCombinations(space, _flags(flat).reshape(counts))
    raise UnknownForm(f"has {flat.size} entries, but the action's parts have {sum(counts)} choices")


def _parts(space: spaces.Dict | spaces.Tuple, mask: Any) -> AllowedActions:
    parts = dict(space.spaces if isinstance(space, spaces.Dict) else enumerate(space))
    if isinstance(mask, Mapping) and mask.keys() <= parts.keys():
        masks = dict(mask)
    elif isinstance(space, spaces.Tuple) and _has_items(mask, len(parts)):
        masks = dict(enumerate(mask))
    else:
        sizes = [sum(_counts(part)) for part in parts.values()]
        if isinstance(mask, Mapping) or (flat := _flat(mask, UnknownForm)).size != sum(sizes):
            raise _misfit(space, mask)
        pieces = zip(parts, np.split(flat, np.cumsum(sizes)[:-1]), strict=True)
        masks = {key: piece for key, piece in pieces if piece.size}
    return AllowedParts({key: _read_part(part, masks.get(key)) for key, part in parts.items()})


def _characters(space: spaces.Text, length: Any, mask: Any) -> AllowedActions:
    lengths = _lengths(space, length)
    if not all(space.min_length <= each <= space.max_length for each in lengths):
        raise UnknownForm(f"asks for a length of {show(length)}, which {space} does not hold")
    characters = list(space.character_list)
    if mask is not None:
        if (flat := _flat(mask, UnknownForm)).size != len(characters):
            there_are = count(len(characters), "character")
            raise UnknownForm(f"has {flat.size} entries, but the space has {there_are}")
        characters = [each for each, flag in zip(characters, _flags(flat), strict=True) if flag]
    # Sorted, as the order of a set of characters changes from one process to the next.
    return AllowedCharacters(space, lengths, sorted(characters))


def _lengths(space: Space, lengths: Any) -> list[int]:
    """An empty list leaves the length free."""
    if lengths is None:
        return []
    flat = _flat(lengths, UnknownForm)
    if flat.dtype.kind not in "iu" or not flat.size or flat.min() < 0:
        raise UnknownForm(f"gives {show(lengths)} as the lengths of {space}")
    return flat.tolist()


def _each(space: Space | None, mask: Any) -> AllowedActions | list[AllowedActions]:
    """A graph has one mask for all its nodes, or one for each. Likewise for its edges."""
    if space is None:
        return AllowedActions()
    if isinstance(mask, tuple) and mask:
        return [_read_part(space, each) for each in mask]
    return _read_part(space, mask)


def _counts(space: Any) -> list[int]:
    """Return the number of choices in each entry of an action."""
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ravel().tolist()
    if isinstance(space, spaces.MultiBinary):
        return [2] * math.prod(space.shape)
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [number for part in parts for number in _counts(part)]
    return []


def _has_items(mask: Any, number: int) -> bool:
    """Whether it holds a mask for each of so many parts, and is no flat one."""
    is_sequence = isinstance(mask, tuple | list) or np.ndim(mask) > 1
    return is_sequence and len(mask) == number and not any(map(np.isscalar, mask))


def _items(space: Space, mask: Any, number: int) -> Any:
    if not isinstance(mask, tuple | list) or len(mask) != number:
        raise _misfit(space, mask)
    return mask


def _misfit(space: Space, mask: Any) -> MaskError:
    return UnknownForm(f"is {show(mask)}, which {type(space).__name__}.sample() does not take")


def _flat(mask: Any, problem: type[MaskError] = MaskError) -> np.ndarray:
    if isinstance(mask, np.ndarray) and mask.dtype.hasobject:
        mask = mask.tolist()
    if isinstance(mask, tuple | list) and mask and not np.isscalar(mask[0]):
        return np.concatenate([_flat(part, problem) for part in mask])
    try:
        flat = np.asarray(mask).ravel()
    except (TypeError, ValueError, RuntimeError):  # A ragged list, or a tensor on a device.
        raise problem(f"is {show(mask)}, which is no array") from None
    if flat.dtype.kind not in "biuf":
        raise problem(f"is {type_name(mask)} ({show(mask)}), not an array of 0 and 1")
    return flat


def _flags(flat: np.ndarray) -> np.ndarray:
    """Besides 0 and 1, it may hold probabilities, or terms to add to the logits."""
    flags = flat > 0
    if flat.dtype.kind in "bu" or (flags | (flat == 0)).all():
        return flags
    if np.isnan(flat).any():
        raise MaskError(f"holds NaN: {show(flat)}")
    if flags.any():
        raise UnknownForm(f"holds both positive and negative values: {show(flat)}")
    return flat == 0
