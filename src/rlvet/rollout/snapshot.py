"""Copies what an environment returns, because some overwrite one array on every step."""

import zlib
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.rollout.actions import ARRAY_SPACES
from rlvet.rollout.membership import Digest, find_mismatches

LARGE_ARRAY = 16 * 1024  # Bytes. Larger observations are checked on arrival and kept as digests.
_DEEPEST = 40
_SUMS = 16


def snapshot(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Copy arrays and the containers round them. Other objects may be simulators: leave them."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if not isinstance(value, dict | list | tuple):
        return value
    if id(value) in within or len(within) > _DEEPEST:
        return ...
    within = (*within, id(value))
    if isinstance(value, dict):
        return {key: snapshot(item, within) for key, item in value.items()}
    items = [snapshot(item, within) for item in value]
    if isinstance(value, spaces.GraphInstance):
        return spaces.GraphInstance(*items)
    return type(value)(items) if type(value) in (list, tuple) else value


def exact_key(copied: Any) -> Hashable:
    """Return a value that is equal for equal snapshots, and can go in a set."""
    if isinstance(copied, np.ndarray):
        return copied.tobytes()
    if isinstance(copied, dict | list | tuple):
        return tuple(map(exact_key, copied.values() if isinstance(copied, dict) else copied))
    return copied if isinstance(copied, int | float | str | np.generic) else repr(copied)


def bytes_in(copied: Any) -> int:
    """Return roughly what a snapshot weighs."""
    if type(copied) in (dict, list, tuple):
        return 64 + sum(map(bytes_in, copied.values() if isinstance(copied, dict) else copied))
    return 32 + (copied.nbytes if isinstance(copied, np.ndarray) else 0)


def keeper(
    space: Space, name: str = "observation", largest: int = LARGE_ARRAY
) -> Callable[[Any], Any]:
    """Return a function that records one observation, with digests of arrays over `largest`."""
    if isinstance(space, spaces.Dict):
        by_key = {key: keeper(part, f"{name}[{key!r}]", largest) for key, part in space.items()}
        return lambda value: (
            {key: by_key.get(key, snapshot)(item) for key, item in value.items()}
            if isinstance(value, dict)
            else snapshot(value)
        )
    if isinstance(space, spaces.Tuple):
        by_place = [keeper(part, f"{name}[{place}]", largest) for place, part in enumerate(space)]
        return lambda value: (
            tuple([keep(item) for keep, item in zip(by_place, value, strict=True)])
            if type(value) is tuple and len(value) == len(by_place)
            else snapshot(value)
        )
    if not isinstance(space, ARRAY_SPACES):
        return snapshot
    holds_any_byte = isinstance(space, spaces.Box) and space == spaces.Box(
        0, 255, space.shape, np.uint8
    )

    def keep_array(value: Any) -> Any:
        if type(value) is not np.ndarray:
            return snapshot(value)
        if value.nbytes <= largest or value.dtype.hasobject:
            return value.copy()
        cannot_be_wrong = holds_any_byte and (value.dtype, value.shape) == (np.uint8, space.shape)
        mismatches = () if cannot_be_wrong else tuple(find_mismatches(space, [value], name))
        checksum = zlib.crc32(np.ascontiguousarray(value).data)
        return Digest(value.shape, str(value.dtype), checksum, mismatches, _sums(value))

    return keep_array


def _sums(array: np.ndarray) -> np.ndarray | None:
    if array.dtype.kind != "f":
        return None
    starts = np.arange(_SUMS) * array.size // _SUMS
    with np.errstate(all="ignore"):
        return np.add.reduceat(array.ravel() * _weights(array.size), starts).astype(array.dtype)


@lru_cache(maxsize=16)
def _weights(size: int) -> np.ndarray:
    """Random, so that a moved pixel shows, and scaled so that a sum is as large as an entry."""
    return np.random.default_rng(0).standard_normal(size) * (_SUMS / size) ** 0.5
