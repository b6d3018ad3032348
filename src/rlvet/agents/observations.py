"""Takes observations apart along their space, and tolerates those that do not fit it.

An agent may be the first to reach a state in which the environment misbehaves. It must keep
playing there, so that the fault can be reported as the environment's.
"""

from typing import Any

import numpy as np

from rlvet.rollout.columns import Path


def entry(observation: Any, path: Path) -> Any:
    """Return the part of an observation at `path`, or None if it is missing."""
    try:
        for key in path:
            observation = observation[key]
    except (LookupError, TypeError):
        return None
    return observation


def numbers(value: Any, size: int) -> np.ndarray:
    """Return `value` as a flat numeric array of `size` entries, or NaNs if it is not one."""
    try:
        flat = np.asarray(value).ravel()
        if flat.size == size and flat.dtype.kind in "biuf":
            return flat
    except (TypeError, ValueError):
        pass
    return np.full(size, np.nan)


def describe(path: Path, space: Any) -> str:
    """Name a leaf for a message."""
    place = "".join(f"[{key!r}]" for key in path)
    return f"observation{place} is {space}"
