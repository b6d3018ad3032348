"""Describes an action space as a list of choices or a vector, and builds its members."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.rollout.sampling import open_ends


class DiscreteActions:
    """A Discrete, MultiDiscrete or MultiBinary space: one choice, counted from 0, per entry."""

    def __init__(self, space: Any) -> None:
        self._shape, self._dtype = space.shape, space.dtype
        self._binary = isinstance(space, spaces.MultiBinary)
        self.single = isinstance(space, spaces.Discrete)
        if self._binary:
            self.sizes = np.full(math.prod(space.shape), 2, np.int64)
            self._starts = np.zeros_like(self.sizes)
        else:
            self.sizes = np.ravel(space.n if self.single else space.nvec).astype(np.int64)
            self._starts = np.ravel(space.start).astype(np.int64)
        self.options = sum(self.sizes.tolist())
        self.offsets = np.cumsum(self.sizes) - self.sizes

    def member(self, choices: np.ndarray) -> Any:
        """Return the action that makes these choices."""
        action = (choices.astype(np.int64) + self._starts).astype(self._dtype)
        return action[0] if self.single else action.reshape(self._shape)

    def listed(self) -> tuple[Any, ...]:
        """Return the members of a Discrete space, and nothing for one whose members can mutate."""
        if not self.single:
            return ()
        return tuple((np.arange(self.options) + self._starts[0]).astype(self._dtype))

    def allowed(self, mask: Any) -> np.ndarray | None:
        """Return a flag for each option of each entry, or None if `mask` does not fit the space.

        An entry with no option allowed gets all of them back, since some action must be taken.
        """
        try:
            flat = _flattened(mask)
        except (TypeError, ValueError):
            return None
        if self._binary and flat.size == self.sizes.size:
            # Gymnasium's form: 0 and 1 force that value, and 2 leaves the entry free.
            flat = np.stack([flat != 1, flat != 0], axis=1).ravel()
        if flat.size != self.options or flat.dtype.kind not in "biuf":
            return None
        flags = flat > 0
        if self.single:
            return flags if np.count_nonzero(flags) else ~flags
        return flags | np.repeat(~np.logical_or.reduceat(flags, self.offsets), self.sizes)


class BoxActions:
    """A Box, reached from coordinates in which each bounded entry runs from -1 to 1."""

    def __init__(self, space: spaces.Box) -> None:
        self._shape, self._dtype = space.shape, np.dtype(space.dtype)
        self._whole = self._dtype.kind != "f"
        self._low, self._high = _inner_bounds(space)
        self.size = self._low.size
        half_width = self._high / 2 - self._low / 2
        self.bounded = ~np.logical_or(*open_ends(space)).ravel()
        # The extra half gives the two end values of an integer range their full share.
        self._radius = np.where(self.bounded, half_width + 0.5 * self._whole, 1.0)
        # An open entry is centred near 0, but far enough inside a bound to leave room to vary.
        self._centre = np.minimum(np.maximum(0.0, self._low + 1), self._high - 1)
        np.add(self._low, half_width, out=self._centre, where=self.bounded)

    def member(self, coordinates: np.ndarray) -> np.ndarray:
        """Return the action nearest to these coordinates."""
        action = self._centre + self._radius * coordinates
        if self._whole:
            action = np.rint(action)
        action = np.minimum(np.maximum(action, self._low), self._high)
        return action.astype(self._dtype).reshape(self._shape)


def _flattened(mask: Any) -> np.ndarray:
    if isinstance(mask, tuple | list) and len(mask) and not np.isscalar(mask[0]):
        return np.concatenate([_flattened(part) for part in mask])
    return np.asarray(mask).ravel()


def _inner_bounds(space: spaces.Box) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds as doubles that convert back to the space's dtype without overflow."""
    low, high = (np.ravel(bound).astype(np.float64) for bound in (space.low, space.high))
    if np.dtype(space.dtype).kind == "f":
        return low, high
    # The largest 64-bit integers round up as doubles.
    return low, np.where(high > 2**53, np.nextafter(high, 0), high)
