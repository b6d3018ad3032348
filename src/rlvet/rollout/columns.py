"""Lays the numbers in observations, rewards and infos out, for rules that work on statistics."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.rewards import as_float
from rlvet.rollout.actions import ARRAY_SPACES
from rlvet.rollout.membership import entry_name
from rlvet.rollout.sampling import working_range

_MOST_ENTRIES = 1024
MOST_KEYS, _DEEPEST = 100, 3  # Of an info.
_NUMBERS, _LARGEST = (float, int, np.floating, np.integer, np.bool_), 1e100
Path = tuple[Any, ...]


def leaves(space: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each space inside nested Dicts and Tuples, with the keys that lead to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from leaves(part, (*path, key))
    else:
        yield path, space


def named_leaves(space: Space, name: str) -> Iterator[tuple[str, Path, Space]]:
    """Each comes with a name such as `observation['arm'][0]`."""
    for path, leaf in leaves(space):
        yield name + "".join(f"[{key!r}]" for key in path), path, leaf


class Features:
    """One column for each number in a value. Images, text and graphs are left out."""

    def __init__(self, space: Space, name: str = "observation") -> None:
        self._parts: list[tuple[str, Path, Space, int]] = []  # Each with its width.
        self.is_complete = True  # Nothing is left out.
        for leaf_name, path, leaf in named_leaves(space, name):
            width = math.prod(leaf.shape or ())
            is_numeric = isinstance(leaf, (*ARRAY_SPACES, spaces.Discrete))
            if is_numeric and sum(part[3] for part in self._parts) + width <= _MOST_ENTRIES:
                self._parts.append((leaf_name, path, leaf, width))
            else:
                self.is_complete = False

    @cached_property
    def names(self) -> list[str]:
        return [
            entry_name(name, position)
            for name, _, leaf, _ in self._parts
            for position in np.ndindex(leaf.shape or ())
        ]

    @property
    def is_quantity(self) -> list[bool]:
        """As against a category, or a pixel."""
        return [
            isinstance(leaf, spaces.Box) and leaf.dtype != np.uint8
            for _, _, leaf, width in self._parts
            for _ in range(width)
        ]

    def bounds(self) -> np.ndarray:
        """Return a row of lower bounds, and a row of upper ones."""
        ends = (
            (leaf.low, leaf.high) if isinstance(leaf, spaces.Box) else working_range(leaf)
            for _, _, leaf, _ in self._parts
        )
        return np.hstack([np.array(both, float).reshape(2, -1) for both in ends])

    def table(self, values: Sequence[Any]) -> np.ndarray | None:
        """Return a row for each value, or None if any is malformed or not finite."""
        try:
            columns = [
                _stacked(values, path, leaf).reshape(len(values), width)
                for _, path, leaf, width in self._parts
            ]
        except Exception:  # Each library's tensors refuse conversion in their own way.
            return None
        table = np.hstack(columns) if columns else np.empty((len(values), 0))
        return table if np.isfinite(table).all() else None


def _stacked(parts: Sequence[Any], path: Path, leaf: Space) -> np.ndarray:
    for key in path:
        parts = list(map(itemgetter(key), parts))
    # Joining arrays is quicker than stacking them.
    return np.array(np.concatenate(parts) if leaf.shape and parts else parts, float)


def reward_column(rewards: Sequence[Any]) -> np.ndarray | None:
    """Return the rewards as floats, or None if any is not one finite number."""
    try:
        column = np.array(rewards, float).reshape(len(rewards))
    except Exception:  # Likewise.
        return None
    return column if np.isfinite(column).all() else None


def as_floats(rewards: Sequence[Any]) -> np.ndarray:
    """Return the rewards with NaN for each that is no number, or too large to add up."""
    column = reward_column(rewards)
    column = np.array([*map(as_float, rewards)]) if column is None else column
    return np.where(np.abs(column) < _LARGEST, column, np.nan)


def flattened(info: Any, prefix: str = "", depth: int = _DEEPEST) -> Iterator[tuple[str, Any]]:
    """Yield the entries of an info, and of the dicts in it under names such as `reward.speed`."""
    for key, value in info.items() if isinstance(info, dict) else ():
        if isinstance(value, dict) and depth > 1 and len(value) <= MOST_KEYS:
            yield from flattened(value, f"{prefix}{key}.", depth - 1)
        else:
            yield f"{prefix}{key}", value


def is_scalar(value: Any) -> bool:
    return isinstance(value, _NUMBERS) and -_LARGEST < as_float(value) < _LARGEST


def numbers_in(info: Any) -> dict[str, float]:
    return {name: float(value) for name, value in flattened(info) if is_scalar(value)}
