"""The actions that a mask allows, with a class for each kind of space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from rlvet.rollout.sampling import no_op


class AllowedActions:
    """Allows everything."""

    def nearest(self, action: Any, step: int) -> Any:
        """Return an allowed action, changing only the parts that are not. `step` varies the pick.

        A part in which nothing is allowed stays as it is.
        """
        return action

    def open_parts(self) -> list[bool]:
        """Return whether anything is allowed, for each part of an action."""
        return [True]


@dataclass
class AllowedChoices(AllowedActions):
    """For Discrete, MultiDiscrete and MultiBinary spaces."""

    space: Any
    entries: list[np.ndarray]  # For each entry of the flattened action, a flag for each choice.

    def nearest(self, action: Any, step: int) -> Any:
        indices = _indices(self.space, action)
        if all(flags[index] for flags, index in zip(self.entries, indices, strict=True)):
            return action
        for entry, flags in enumerate(self.entries):
            if flags.any() and not flags[indices[entry]]:
                indices[entry] = _pick(np.flatnonzero(flags), indices[entry], step, entry)
        return _member(self.space, indices)

    def open_parts(self) -> list[bool]:
        return [bool(flags.any()) for flags in self.entries]


@dataclass
class AllowedCombinations(AllowedActions):
    space: spaces.MultiDiscrete
    flags: np.ndarray  # With an axis for each entry of the action.

    def nearest(self, action: Any, step: int) -> Any:
        indices = _indices(self.space, action)
        if self.flags[tuple(indices)] or not self.flags.any():
            return action
        return _member(self.space, _pick(np.argwhere(self.flags), *indices, step))

    def open_parts(self) -> list[bool]:
        return [bool(self.flags.any())]


@dataclass
class AllowedParts(AllowedActions):
    """For Dict and Tuple spaces."""

    parts: dict[Any, AllowedActions]

    def nearest(self, action: Any, step: int) -> Any:
        kept = {key: part.nearest(action[key], step) for key, part in self.parts.items()}
        return kept if isinstance(action, dict) else tuple(kept.values())

    def open_parts(self) -> list[bool]:
        return [is_open for part in self.parts.values() for is_open in part.open_parts()]


@dataclass
class AllowedAlternatives(AllowedActions):
    space: spaces.OneOf
    branches: list[AllowedActions]

    def nearest(self, action: Any, step: int) -> Any:
        index, value = action
        if (usable := self._usable()) and index not in usable:
            index = np.int64(_pick(usable, int(index), step))
            value = no_op(self.space[int(index)])
        return index, self.branches[index].nearest(value, step)

    def open_parts(self) -> list[bool]:
        return [bool(self._usable())]

    def _usable(self) -> list[int]:
        return [index for index, branch in enumerate(self.branches) if all(branch.open_parts())]


@dataclass
class AllowedItems(AllowedActions):
    space: spaces.Sequence
    lengths: list[int]  # Empty if any will do.
    each: AllowedActions

    def nearest(self, action: Any, step: int) -> Any:
        space, feature = self.space, self.space.feature_space
        items = list(iterate(space.stacked_feature_space, action) if space.stack else action)
        if not any(self.each.open_parts()) and self._may_be_empty():
            items = []
        items = _resized(items, self.lengths, step, filler=lambda: no_op(feature))
        kept = tuple(self.each.nearest(item, step + place) for place, item in enumerate(items))
        if not space.stack:
            return kept
        stack = create_empty_array(feature, len(kept))
        return concatenate(feature, kept, stack) if kept else stack

    def open_parts(self) -> list[bool]:
        return [True] if self._may_be_empty() else self.each.open_parts()

    def _may_be_empty(self) -> bool:
        return not self.lengths or 0 in self.lengths


@dataclass
class AllowedCharacters(AllowedActions):
    space: spaces.Text
    lengths: list[int]  # Empty if any will do.
    characters: list[str]

    def nearest(self, action: Any, step: int) -> Any:
        if not self.characters:
            return action if self.space.min_length else ""
        text = _resized(list(action), self.lengths, step, filler=lambda: self.characters[0])
        return "".join(
            each if each in self.characters else _pick(self.characters, ord(each), step, place)
            for place, each in enumerate(text)
        )

    def open_parts(self) -> list[bool]:
        return [bool(self.characters) or not self.space.min_length]


@dataclass
class AllowedGraph(AllowedActions):
    """For Graph spaces. A list has an entry for each node or edge, and so fixes their number."""

    nodes: AllowedActions | list[AllowedActions]
    edges: AllowedActions | list[AllowedActions]

    def nearest(self, action: Any, step: int) -> Any:
        nodes = _rows(action.nodes, self.nodes, step)
        if action.edges is None:
            return spaces.GraphInstance(nodes, None, None)
        edges = _rows(action.edges, self.edges, step)
        links = np.resize(action.edge_links, (len(edges), 2)) % len(nodes)
        return spaces.GraphInstance(nodes, edges, links)

    def open_parts(self) -> list[bool]:
        each = self.nodes if isinstance(self.nodes, list) else [self.nodes]
        return [is_open for node in each for is_open in node.open_parts()]


def _rows(
    rows: np.ndarray, allowed: AllowedActions | list[AllowedActions], step: int
) -> np.ndarray:
    each = allowed if isinstance(allowed, list) else [allowed] * len(rows)
    rows = np.resize(rows, (len(each), *rows.shape[1:]))
    for place, own in enumerate(each):
        rows[place] = own.nearest(rows[place], step + place)
    return rows


def _resized(
    items: list[Any], lengths: list[int], step: int, filler: Callable[[], Any]
) -> list[Any]:
    if not lengths or len(items) in lengths:
        return items
    return list(islice(cycle(items or [filler()]), _pick(lengths, len(items), step)))


def _pick(options: Sequence[Any] | np.ndarray, *numbers: int) -> Any:
    """The hash of whole numbers is the same in every process."""
    return options[hash(numbers) % len(options)]


def _indices(space: Any, action: Any) -> list[int]:
    return np.ravel(np.asarray(action, np.int64) - getattr(space, "start", 0)).tolist()


def _member(space: Any, indices: Any) -> Any:
    action = (np.reshape(indices, space.shape) + getattr(space, "start", 0)).astype(space.dtype)
    return action[()] if isinstance(space, spaces.Discrete) else action
