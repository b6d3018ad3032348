"""Draws actions many at a time: uniform ones, the corners of a space, and its no-op."""

import copy
from typing import Any

import numpy as np
from gymnasium import Space, spaces

# Authors write float32's largest value to mean "no bound", and no policy goes near it.
_UNBOUNDED = 1e6
_REACH = 3.0  # How far from the centre an unbounded action's "corner" lies.


def draw(
    space: Space, rng: np.random.Generator, number: int, *, corners: bool = False
) -> list[Any]:
    """Return `number` members of the space. Corners take each entry's ends or its centre."""
    if isinstance(space, spaces.Dict):
        columns = [draw(part, rng, number, corners=corners) for part in space.values()]
        return [dict(zip(space, row, strict=True)) for row in _rows(columns, number)]
    if isinstance(space, spaces.Tuple):
        return _rows([draw(part, rng, number, corners=corners) for part in space], number)
    limits = working_range(space)
    if limits is None:
        own = copy.deepcopy(space)  # The environment may draw from its own space.
        own.seed(int(rng.integers(2**31)))
        return [own.sample() for _ in range(number)]
    low, high = limits
    shape = (number, *low.shape)
    if corners and not isinstance(space, spaces.Discrete):
        values = np.choose(rng.choice(3, shape, p=(0.4, 0.4, 0.2)), (low, high, _centre(low, high)))
    elif low.dtype.kind == "f":
        values = rng.uniform(low, high, shape)
    else:
        values = rng.integers(low, high, shape, endpoint=True)
    values = values.astype(space.dtype)
    if isinstance(space, spaces.Box) and not low.shape:
        return [np.asarray(value) for value in values]
    return list(values)


def no_op(space: Space) -> Any:
    """Return the member nearest to doing nothing, which shrinking works towards."""
    if isinstance(space, spaces.Dict):
        return {key: no_op(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(no_op(part) for part in space)
    limits = working_range(space)
    if limits is None:
        return draw(space, np.random.default_rng(0), 1)[0]
    value = np.asarray(_centre(*limits), space.dtype)
    return value[()] if isinstance(space, spaces.Discrete) else value


def working_range(space: Space) -> tuple[np.ndarray, np.ndarray] | None:
    """Return finite, inclusive bounds for each entry of a numeric space."""
    if isinstance(space, spaces.Discrete):
        return np.asarray(space.start, np.int64), np.asarray(int(space.start) + int(space.n) - 1)
    if isinstance(space, spaces.MultiDiscrete):
        start = space.start.astype(np.int64)
        return start, start + space.nvec.astype(np.int64) - 1
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, np.int64), np.ones(space.shape, np.int64)
    if not isinstance(space, spaces.Box):
        return None
    low, high = space.low.astype(np.float64), space.high.astype(np.float64)
    middle, (no_low, no_high) = np.clip(0.0, low, high), open_ends(space)
    low = np.where(no_low, np.maximum(low, middle - _REACH), low)
    high = np.where(no_high, np.minimum(high, middle + _REACH), high)
    kind = np.float64 if space.low.dtype.kind == "f" else np.int64
    return low.astype(kind), high.astype(kind)


def open_ends(space: spaces.Box) -> tuple[np.ndarray, np.ndarray]:
    """Return which entries count as having no lower bound, and which as having no upper one."""
    return space.low.astype(np.float64) < -_UNBOUNDED, space.high.astype(np.float64) > _UNBOUNDED


def _centre(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(0, low, high))


def _rows(columns: list[list[Any]], number: int) -> list[Any]:
    return list(zip(*columns, strict=True)) if columns else [()] * number
