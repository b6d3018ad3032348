"""Reads a counter's settings."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

Config = Mapping[str, Any] | None


def setting(config: Config, key: str, keyword: int | None, default: int | None, least: int) -> int:
    """RLlib passes settings as one dict and Gymnasium as keywords, so both are accepted."""
    value = (config or {}).get(key, default) if keyword is None else keyword
    if value is None:
        raise ValueError(f"{key} is required.")
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{key} must be a whole number from {least} up, not {value!r}.")
    return int(value)
