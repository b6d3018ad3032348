"""Finds an environment's action mask under the three conventions in use."""

from collections.abc import Callable, Mapping
from typing import Any

MASK_KEY = "action_mask"
MaskReader = Callable[[Any, Any], Any]


def mask_reader(env: Any) -> MaskReader:
    """Return a function of (observation, info) giving the raw mask, or None if there is none."""
    method = _mask_method(env)
    return mask_in if method is None else lambda observation, info: method()


def mask_in(observation: Any, info: Any) -> Any:
    if isinstance(observation, dict) and MASK_KEY in observation:
        return observation[MASK_KEY]
    return info.get(MASK_KEY) if info and isinstance(info, Mapping) else None


def _mask_method(env: Any) -> Callable[[], Any] | None:
    # Wrappers do not forward attributes, so ask each layer.
    if hasattr(env, "has_wrapper_attr") and env.has_wrapper_attr("action_masks"):
        method = env.get_wrapper_attr("action_masks")
    else:
        method = getattr(env, "action_masks", None)
    return method if callable(method) else None
