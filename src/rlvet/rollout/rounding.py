"""How far floating-point rounding alone can move a number."""

from typing import Any

import numpy as np

_LAST_DIGIT = 4  # Units in the last place.
_WIDEST_RANGE = 1e3  # A bound beyond this says little about the numbers near the other.
# Of the largest number in play, by the bytes in a float: what an episode's errors add up to.
_ACCUMULATED = {2: 4e-3, 4: 1e-5}
_ACCUMULATED_IN_DOUBLES = 1e-9


def accumulated(itemsize: int) -> float:
    """Return the relative error to expect after many steps in floats of this size."""
    return _ACCUMULATED.get(itemsize, _ACCUMULATED_IN_DOUBLES)


def is_last_digit(values: Any, bound: Any, other_bound: Any) -> np.ndarray:
    """Return, for each value, whether only rounding parts it from a bound."""
    values = np.asarray(values)
    if values.dtype.kind != "f":
        return np.zeros(values.shape, bool)
    with np.errstate(all="ignore"):
        # A double that a single holds exactly was most likely computed as one.
        single = np.where(values.astype(np.float32) == values, np.finfo(np.float32).eps, 0.0)
        unit = np.maximum(float(np.finfo(values.dtype).eps), single)
        # Near a bound of 0, the error is that of the larger numbers that cancelled.
        other = np.abs(np.asarray(other_bound, float))
        scale = np.where(np.isfinite(other), np.minimum(other, _WIDEST_RANGE), 1.0)
        scale = np.maximum(scale, np.abs(bound))
        return np.abs(values.astype(float) - bound) <= _LAST_DIGIT * unit * scale
