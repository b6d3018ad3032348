"""Reads a reward, of whatever type the environment gave it, as a float."""

import math
from typing import Any


def as_float(reward: Any) -> float:
    """Return NaN for anything that is not one number."""
    try:
        return float(reward.item() if hasattr(reward, "item") else reward)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return math.nan
