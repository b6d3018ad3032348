"""Lays the numeric parts of observations out as a table, for rules that work on statistics."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.rollout.actions import ARRAY_SPACES
from rlvet.rollout.membership import entry_name

_MOST_ENTRIES = 1024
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


def part_at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


class Features:
    """One column for each number in a value. Images, text and graphs are left out."""

    def __init__(self, space: Space, name: str = "observation") -> None:
        self.names: list[str] = []
        self.is_quantity: list[bool] = []  # As against a category, or a pixel.
        self._parts: list[tuple[Path, int]] = []
        for leaf_name, path, leaf in named_leaves(space, name):
            shape = leaf.shape or ()
            width = int(np.prod(shape))
            is_numeric = isinstance(leaf, (*ARRAY_SPACES, spaces.Discrete))
            if is_numeric and len(self.names) + width <= _MOST_ENTRIES:
                self._parts.append((path, width))
                self.names += [entry_name(leaf_name, position) for position in np.ndindex(shape)]
                self.is_quantity += [
                    isinstance(leaf, spaces.Box) and leaf.dtype != np.uint8
                ] * width

    def table(self, values: Sequence[Any]) -> np.ndarray | None:
        """Return a row for each value, or None if any is malformed or not finite."""
        try:
            columns = [
                np.array([part_at(value, path) for value in values], float).reshape(
                    len(values), width
                )
                for path, width in self._parts
            ]
        except Exception:  # Each library's tensors refuse conversion in their own way.
            return None
        table = np.hstack(columns) if columns else np.empty((len(values), 0))
        return table if np.isfinite(table).all() else None


def reward_column(rewards: Sequence[Any]) -> np.ndarray | None:
    """Return the rewards as floats, or None if any is not one finite number."""
    try:
        column = np.array(rewards, float).reshape(len(rewards))
    except Exception:  # Likewise.
        return None
    return column if np.isfinite(column).all() else None
