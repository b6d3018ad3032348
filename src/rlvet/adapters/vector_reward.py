"""Adds up a reward that has an entry for each objective, as MO-Gymnasium's `LinearReward` does."""

from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.core.errors import UsageError
from rlvet.core.wording import count


class WeightedSum(float):
    """A vector reward as one number, with what it was made from."""

    entries: np.ndarray
    space: spaces.Box
    weights: tuple[float, ...]  # The user's. Without any, each entry counts once.


class Scalariser:
    """Turns the vectors of one declared space into numbers, and leaves any other reward alone."""

    def __init__(self, space: spaces.Box, weights: tuple[float, ...]) -> None:
        (size,) = space.shape
        if weights and len(weights) != size:
            raise UsageError(
                f"--reward-weights has {count(len(weights), 'number')}, but reward_space has "
                f"shape {space.shape}. Give one weight for each entry."
            )
        self._space, self.weights = space, weights
        self._factors = np.array(weights or [1.0] * size)
        self.has_seen_a_vector = False

    def __call__(self, reward: Any) -> Any:
        entries = _as_vector(reward)
        if entries is None:
            if self.weights and not self.has_seen_a_vector and is_one_number(reward):
                raise UsageError(
                    "--reward-weights is for a vector reward, but step() gives one number. If a "
                    "wrapper adds the entries up, leave out the wrapper or the option."
                )
            return reward
        self.has_seen_a_vector = True
        # A rule reports an entry that is not finite, and a vector of the wrong shape.
        with np.errstate(all="ignore"):
            fits = entries.shape == self._factors.shape
            total = WeightedSum(entries @ self._factors if fits else entries.sum())
        total.entries, total.space, total.weights = entries, self._space, self.weights
        return total


def scalariser_for(space: Any, weights: tuple[float, ...]) -> Scalariser | None:
    """Return None unless `space`, an environment's `reward_space`, declares a vector."""
    if isinstance(space, spaces.Box) and len(space.shape) == 1:
        return Scalariser(space, weights)
    if weights:
        raise UsageError(
            "--reward-weights is for a vector reward, but the environment declares none. That "
            "takes a reward_space: a Box with one axis."
        )
    return None


def is_one_number(reward: Any) -> bool:
    """A plain 0 does not count. PettingZoo's converters give it for a vector of zeros."""
    return type(reward) is not WeightedSum and isinstance(reward, Real) and reward != 0


def _as_vector(reward: Any) -> np.ndarray | None:
    if not isinstance(reward, np.ndarray | list | tuple):
        return None
    try:
        entries = np.array(reward)  # A copy, as the environment may reuse its array.
    except ValueError:
        return None
    return entries if entries.ndim and entries.dtype.kind in "biuf" else None
