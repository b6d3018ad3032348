"""Turns any flattenable observation into a float32 vector of bounded length."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.agents.base import UnsupportedSpace
from rlvet.agents.observations import describe, entry, numbers
from rlvet.rollout.columns import leaves

MAX_FEATURES = 1024
SAMPLES_PER_CELL = 16
LARGEST_ONE_HOT = 6.0
FLOAT32 = np.dtype(np.float32)
_FLOAT32_MAX = np.float64(np.finfo(np.float32).max)


class FeatureEncoder:
    """Categories become one-hot vectors, numbers stay, and large arrays shrink to a grid."""

    def __init__(self, space: Any, agent_name: str) -> None:
        found = list(leaves(space))
        for path, leaf in found:
            if not _is_flattenable(leaf):
                raise UnsupportedSpace(
                    f"{agent_name} needs observations that flatten to a vector of fixed length, "
                    f"but {describe(path, leaf)}."
                )
        shares = _shares([_length(leaf) for _, leaf in found])
        self._parts: list[tuple[Any, Any, slice]] = []
        self.size = 0
        for (path, leaf), share in zip(found, shares, strict=True):
            part = _part(leaf, share)
            self._parts.append((path, part, slice(self.size, self.size + part.size)))
            self.size += part.size
        self.numeric = np.zeros(self.size, np.bool_)
        # One-hot features keep their zeros, which are free, but get about unit mean square.
        self.scales = np.ones(self.size)
        for _, part, place in self._parts:
            self.numeric[place] = isinstance(part, _Numbers)
            if not isinstance(part, _Numbers):
                self.scales[place] = min(math.sqrt(part.size / part.ones), LARGEST_ONE_HOT)
        # A float32 vector of this shape is its own features.
        plain = isinstance(space, spaces.Box) and space.shape == (self.size,)
        self.plain_shape = (self.size,) if plain else None
        self._one_hot: dict[Any, np.ndarray] = {}
        if isinstance(space, spaces.Discrete) and space.n == self.size:
            identity = np.eye(self.size, dtype=np.float32)
            self._one_hot = dict(enumerate(identity, start=int(space.start)))

    def encode(self, observation: Any) -> np.ndarray:
        """Return `size` float32 values, which may be the observation itself: do not change them."""
        kind = type(observation)
        if kind is np.ndarray:
            if observation.dtype is FLOAT32 and observation.shape == self.plain_shape:
                return observation
        elif (kind is int or kind is np.int64) and observation in self._one_hot:
            return self._one_hot[observation]
        vector = np.zeros(self.size, np.float32)
        for path, part, place in self._parts:
            part.write(entry(observation, path), vector[place])
        return vector


class _Category:
    """One-hot. With more categories than room, distant ones share a feature."""

    def __init__(self, space: spaces.Discrete, limit: int) -> None:
        self._start = int(space.start)
        self.size = min(int(space.n), limit)
        self.ones = 1

    def write(self, value: Any, out: np.ndarray) -> None:
        number = value if type(value) is int else numbers(value, 1).item()
        if number - number == 0:
            out[(int(number) - self._start) % self.size] = 1


class _Categories:
    """One-hot for each entry of a MultiDiscrete."""

    def __init__(self, space: spaces.MultiDiscrete) -> None:
        self._sizes = np.ravel(space.nvec).astype(np.int64)
        self._starts = np.ravel(space.start).astype(np.float64)
        self._offsets = np.cumsum(self._sizes) - self._sizes
        self.size = int(self._sizes.sum())
        self.ones = max(1, self._sizes.size)

    def write(self, value: Any, out: np.ndarray) -> None:
        chosen = numbers(value, self._sizes.size) - self._starts
        inside = (chosen >= 0) & (chosen < self._sizes)
        out[(self._offsets + chosen)[inside].astype(np.intp)] = 1


class _Numbers:
    """An array as it is or, if it is too large, the mean of a few samples in each grid cell."""

    def __init__(self, shape: tuple[int, ...], limit: int) -> None:
        self._entries = math.prod(shape)
        self._samples = _grid_samples(shape, limit) if self._entries > limit else None
        self.size = self._entries if self._samples is None else self._samples.shape[1]

    def write(self, value: Any, out: np.ndarray) -> None:
        flat = numbers(value, self._entries)
        if self._samples is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                out[...] = flat.take(self._samples).mean(axis=0, dtype=np.float32)
        elif flat.itemsize > 4:
            out[...] = np.minimum(np.maximum(flat, -_FLOAT32_MAX), _FLOAT32_MAX)
        else:
            out[...] = flat


class _Flattened(_Numbers):
    """Whatever Gymnasium's `flatten` makes of another space, such as Text."""

    def __init__(self, space: Any, limit: int) -> None:
        super().__init__((spaces.flatdim(space),), limit)
        self._space = space

    def write(self, value: Any, out: np.ndarray) -> None:
        try:
            flat = spaces.flatten(self._space, value)
        except (LookupError, TypeError, ValueError):
            flat = None
        super().write(flat, out)


def _is_flattenable(space: Any) -> bool:
    try:
        return bool(space.is_np_flattenable) and _length(space) >= 0
    except (AttributeError, NotImplementedError, ValueError):
        return False


def _length(space: Any) -> int:
    if isinstance(space, spaces.MultiDiscrete):
        return sum(np.ravel(space.nvec).tolist())
    return spaces.flatdim(space)


def _shares(lengths: list[int]) -> list[int]:
    """Split MAX_FEATURES so that short parts stay whole and long ones share what is left."""
    shares, room = [0] * len(lengths), MAX_FEATURES
    for done, index in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        shares[index] = max(1, min(lengths[index], room // (len(lengths) - done)))
        room -= shares[index]
    return shares


def _part(space: Any, limit: int) -> _Category | _Categories | _Numbers:
    if isinstance(space, spaces.Discrete):
        return _Category(space, limit)
    if isinstance(space, spaces.MultiDiscrete) and _length(space) <= limit:
        return _Categories(space)
    if isinstance(space, spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete):
        return _Numbers(space.shape, limit)
    return _Flattened(space, limit)


def _grid_samples(shape: tuple[int, ...], limit: int) -> np.ndarray:
    """Return flat indices into an array of `shape`, with a column for each cell of a grid."""
    cells = list(shape)
    while math.prod(cells) > limit:
        # Coarsening the longest axis keeps short ones, such as colour channels, apart.
        longest = cells.index(max(cells))
        cells[longest] -= max(1, cells[longest] // 16)
    coarse_axes = sum(count < length for count, length in zip(cells, shape, strict=True))
    most_per_axis = round(SAMPLES_PER_CELL ** (1 / coarse_axes))
    indices = np.zeros((1, 1), np.intp)
    for count, length in zip(cells, shape, strict=True):
        per_cell = min(most_per_axis, math.ceil(length / count))
        centres = (np.arange(count * per_cell) + 0.5) * length / (count * per_cell)
        along = centres.astype(np.intp).reshape(count, per_cell).T
        combined = indices[:, None, :, None] * length + along[None, :, None, :]
        indices = combined.reshape(len(indices) * per_cell, -1)
    return indices
