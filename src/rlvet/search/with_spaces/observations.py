"""Turns any observation into a key, to recognise a state by, and a few numbers, to steer by."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from gymnasium import spaces

MOST_FEATURES = 128
SAMPLED_FEATURES = 24
MOST_ONE_HOT = 16
MOST_KEY_VALUES = 4096

Reader = Callable[[Any], np.ndarray]


class ObservationView:
    """An observation space as the search sees it.

    `complete` says that the features hold the whole observation. `granular` says that states
    recur exactly, as on a grid; it, `centre` and `spread` are known after `calibrate`.
    """

    def __init__(self, space: spaces.Space) -> None:
        self.size, self._read, self.complete = _reader(space)
        self.centre, self.spread = np.zeros(self.size), np.ones(self.size)
        self.granular = False

    def features(self, observation: Any) -> np.ndarray:
        try:
            return self._read(observation)
        except (TypeError, ValueError, LookupError):
            # An observation that does not fit its space is the contract rules' business.
            return np.zeros(self.size)

    def standardised(self, features: Any) -> np.ndarray:
        return (np.asarray(features) - self.centre) / self.spread

    def calibrate(self, features: list[np.ndarray], keys: list[Hashable]) -> None:
        """Learn the usual range of each feature from states met in random play."""
        seen = np.array(features).reshape(len(features), self.size)
        whole_numbers = self.size > 0 and bool((seen == seen.round()).all())
        self.granular = whole_numbers or len(set(keys)) < len(keys) / 2
        mean, spread = seen.mean(axis=0), seen.std(axis=0)
        self.spread = np.where(spread > 1e-9, spread, 1.0)
        # A feature that straddles zero usually means something by its sign.
        self.centre = np.where(np.abs(mean) < spread, 0.0, mean)


def key_of(observation: Any) -> Hashable:
    """A small value that is equal for equal observations."""
    if isinstance(observation, np.ndarray):
        if observation.size > MOST_KEY_VALUES:
            # An odd stride does not keep landing on one column or colour channel.
            stride = 6 * (observation.size // (6 * MOST_KEY_VALUES)) + 1
            return hash(observation.ravel()[::stride].tobytes())
        return observation.tobytes() if observation.size <= 32 else hash(observation.tobytes())
    if isinstance(observation, int | np.generic | float | str):
        return observation
    if isinstance(observation, dict):
        return tuple(map(key_of, observation.values()))
    if isinstance(observation, tuple | list):
        return tuple(map(key_of, observation))
    return None


def _reader(space: spaces.Space) -> tuple[int, Reader, bool]:
    if isinstance(space, spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
        size = int(np.prod(space.shape))
        if size <= MOST_FEATURES:
            return size, lambda seen: np.array(seen, float).reshape(size), True
        picks = np.linspace(0, size - 1, SAMPLED_FEATURES).astype(int)
        return picks.size, lambda seen: np.asarray(seen).ravel()[picks].astype(float), False
    if isinstance(space, spaces.Discrete) and int(space.n) <= MOST_ONE_HOT:
        rows, first = np.eye(int(space.n)), int(space.start)
        return len(rows), lambda seen: rows[int(seen) - first], True
    if isinstance(space, spaces.Dict | spaces.Tuple):
        named = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        parts = [(name, *_reader(part)) for name, part in named]
        readers = [(name, read) for name, size, read, _ in parts if size]
        if readers:
            return (
                sum(size for _, size, _, _ in parts),
                lambda seen: np.concatenate([read(seen[name]) for name, read in readers]),
                all(complete for *_, complete in parts),
            )
    return 0, lambda _: np.zeros(0), False
