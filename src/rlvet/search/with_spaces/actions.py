"""Gives every action space the same three handles: a vector, a short palette and an idle action."""

import copy
import itertools
import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.rollout.sampling import no_op, working_range

MOST_CHOICES = 32

Decoder = Callable[[np.ndarray], Any]


class ActionView:
    """An action space as the search sees it.

    `decode` turns a vector of `size` numbers, usefully within [-1, 1], into a member of the space.
    `palette` holds every action of a small discrete space, and otherwise extremes and middles.
    """

    def __init__(self, space: spaces.Space, rng: np.random.Generator) -> None:
        self.space = space
        self.size, self._decode = _decoder(space, rng)
        self.continuous = isinstance(space, spaces.Box)
        self._first = int(space.start) if isinstance(space, spaces.Discrete) else None
        self.enumerated = isinstance(space, spaces.Discrete) and bool(int(space.n) <= MOST_CHOICES)
        combinations = _combinations(space, rng)
        self.enumerated |= 0 < len(combinations) == _number_of_combinations(space)
        self.palette = combinations or self._palette(rng)
        # Only a Box has a natural zero. Elsewhere, play shows which action does least.
        self.neutral = no_op(space) if _is_made_of_boxes(space) else None

    def decode(self, vector: np.ndarray, mask: np.ndarray | None = None) -> Any:
        if mask is None:
            return self._decode(vector)
        if self.enumerated:
            return self._decode(np.where(mask, vector, -np.inf))
        return self.allowed(self._decode(vector), mask)

    def allowed(self, action: Any, mask: np.ndarray | None) -> Any:
        """The action itself, or the first that the mask allows if it forbids this one."""
        if mask is None or self._first is None or mask[action - self._first]:
            return action
        return type(action)(self._first + int(mask.argmax()))

    def any_allowed(self, mask: np.ndarray, rng: np.random.Generator) -> Any:
        (choices,) = np.nonzero(mask)
        if self._first is None or not choices.size:
            return self.palette[0]
        return type(self.palette[0])(self._first + choices[int(rng.random() * choices.size)])

    def draw(self, count: int, rng: np.random.Generator) -> list[Any]:
        if self.enumerated:
            return [self.palette[i] for i in rng.integers(len(self.palette), size=count).tolist()]
        return [self._decode(vector) for vector in rng.uniform(-1, 1, (count, self.size))]

    def _palette(self, rng: np.random.Generator) -> list[Any]:
        size = self.size
        if self.enumerated:
            vectors = list(np.eye(size))
        elif size <= 3:
            levels = (-1, 1, 0, -0.5, 0.5) if size == 1 else (-1, 1, 0)
            vectors = [np.array(v, float) for v in itertools.product(levels, repeat=size)]
        else:
            vectors = [np.zeros(size), np.ones(size), -np.ones(size)]
            for axis in rng.permutation(size)[: MOST_CHOICES // 4]:
                vectors += [sign * (np.arange(size) == axis) for sign in (1.0, -1.0)]
            vectors += list(rng.uniform(-1, 1, (MOST_CHOICES - len(vectors), size)))
        return list({identity(action): action for action in map(self._decode, vectors)}.values())


def _is_made_of_boxes(space: spaces.Space) -> bool:
    if isinstance(space, spaces.Dict):
        return len(space) > 0 and all(map(_is_made_of_boxes, space.values()))
    return isinstance(space, spaces.Box)


def _number_of_combinations(space: Any) -> int:
    """0 unless it is a Dict of Discrete spaces, as several agents' often is."""
    parts: list[Any] = list(space.values()) if isinstance(space, spaces.Dict) else []
    is_discrete = parts and all(isinstance(part, spaces.Discrete) for part in parts)
    return math.prod(int(part.n) for part in parts) if is_discrete else 0


def _combinations(space: Any, rng: np.random.Generator) -> list[Any]:
    """All of them if they are few. Otherwise everyone doing the same, and some others."""
    if not (number := _number_of_combinations(space)):
        return []
    sizes = [int(part.n) for part in space.values()]
    rows: list[Any]
    if number <= MOST_CHOICES:
        rows = list(itertools.product(*map(range, sizes)))
    else:
        rows = [np.minimum(same, np.subtract(sizes, 1)) for same in range(MOST_CHOICES // 2)]
        rows = list(dict.fromkeys(map(tuple, rows)))
        rows += map(tuple, rng.integers(sizes, size=(MOST_CHOICES - len(rows), len(sizes))))
    return [
        {
            key: part.dtype.type(part.start + i)
            for (key, part), i in zip(space.items(), row, strict=True)
        }
        for row in dict.fromkeys(rows)
    ]


def identity(action: Any) -> Hashable:
    """A value that is equal for equal actions."""
    if isinstance(action, np.ndarray):
        return action.tobytes()
    if isinstance(action, dict):
        return tuple(map(identity, action.values()))
    if isinstance(action, tuple):
        return tuple(map(identity, action))
    return action


def in_words(action: Any) -> str:
    if isinstance(action, np.ndarray):
        shown = [f"{value + 0:.2g}" for value in action.ravel()[:8].astype(float).round(3)]
        return f"[{', '.join(shown)}{', ...' if action.size > len(shown) else ''}]"
    if isinstance(action, dict):
        return "{" + ", ".join(f"{key}: {in_words(part)}" for key, part in action.items()) + "}"
    if isinstance(action, tuple):
        return f"({', '.join(map(in_words, action))})"
    return repr(action) if isinstance(action, str) else str(action)


def _decoder(space: spaces.Space, rng: np.random.Generator) -> tuple[int, Decoder]:
    if isinstance(space, spaces.Box):
        return _box_decoder(space)
    if isinstance(space, spaces.Discrete):
        scalar = np.dtype(space.dtype).type
        if int(space.n) <= MOST_CHOICES:
            return _choice_decoder([scalar(int(space.start) + i) for i in range(int(space.n))])
        level = _level_decoder(np.array([space.start]), np.array([space.n]), scalar)
        return 1, lambda vector: level(vector)[0]
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.size, _level_decoder(space.start, space.nvec, space.dtype)
    if isinstance(space, spaces.MultiBinary):
        twos = np.full(space.shape, 2)
        return twos.size, _level_decoder(np.zeros_like(twos), twos, space.dtype)
    if isinstance(space, spaces.Tuple):
        return _joint_decoder(list(space.spaces), tuple, rng)
    if isinstance(space, spaces.Dict):
        names = list(space.spaces)
        parts = list(space.spaces.values())
        return _joint_decoder(parts, lambda values: dict(zip(names, values, strict=True)), rng)
    # Text, graphs and the like have no geometry to search, so choose among some samples.
    private = copy.deepcopy(space)
    private.seed(int(rng.integers(2**31)))
    return _choice_decoder([private.sample() for _ in range(MOST_CHOICES // 2)])


def _choice_decoder(choices: list[Any]) -> tuple[int, Decoder]:
    return len(choices), lambda vector: choices[vector.argmax()]


def _level_decoder(start: np.ndarray, levels: np.ndarray, dtype: Any) -> Decoder:
    def decode(vector: np.ndarray) -> np.ndarray:
        level = np.floor((vector.reshape(levels.shape) + 1) / 2 * levels)
        return (start + np.minimum(np.maximum(level, 0), levels - 1)).astype(dtype)

    return decode


def _box_decoder(space: spaces.Box) -> tuple[int, Decoder]:
    limits = working_range(space)
    assert limits
    low, high = (bound.astype(float).ravel() for bound in limits)
    shape, dtype = space.shape, space.dtype
    if not np.issubdtype(dtype, np.floating):
        return low.size, _level_decoder(low.reshape(shape), (high - low + 1).reshape(shape), dtype)
    middle, reach = (low + high) / 2, (high - low) / 2
    unit = not middle.any() and bool((reach == 1).all())

    def decode(vector: np.ndarray) -> np.ndarray:
        scaled = vector if unit else middle + reach * vector
        return np.minimum(np.maximum(scaled, low), high).astype(dtype).reshape(shape)

    return low.size, decode


def _joint_decoder(
    parts: list[spaces.Space], join: Callable[[list[Any]], Any], rng: np.random.Generator
) -> tuple[int, Decoder]:
    decoders = [_decoder(part, rng) for part in parts]
    ends = list(itertools.accumulate(size for size, _ in decoders))
    pieces = [(slice(end - size, end), f) for (size, f), end in zip(decoders, ends, strict=True)]
    return sum(size for size, _ in decoders), lambda v: join([f(v[at]) for at, f in pieces])
