"""Converts actions to and from their JSON form, which the action space gives meaning to."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

ARRAY_SPACES = (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)


def to_plain(space: Space, action: Any) -> Any:
    if isinstance(space, spaces.Discrete):
        return int(action)
    if isinstance(space, ARRAY_SPACES):
        return np.asarray(action).tolist()
    if isinstance(space, spaces.Dict):
        return {str(key): to_plain(part, action[key]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return [to_plain(part, value) for part, value in zip(space, action, strict=True)]
    if isinstance(space, spaces.Sequence) and not space.stack:
        return [to_plain(space.feature_space, value) for value in action]
    if isinstance(space, spaces.OneOf):
        return [int(action[0]), to_plain(space[action[0]], action[1])]
    if isinstance(space, spaces.Sequence | spaces.Graph):
        return _arrays_to_plain(action)
    return space.to_jsonable([action])[0]


def from_plain(space: Space, plain: Any) -> Any:
    """Give the action the types that the space's own samples have."""
    if isinstance(space, spaces.Discrete):
        return np.dtype(space.dtype).type(plain)
    if isinstance(space, ARRAY_SPACES):
        return np.array(plain, space.dtype)
    if isinstance(space, spaces.Dict):
        return {key: from_plain(part, plain[str(key)]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(from_plain(part, value) for part, value in zip(space, plain, strict=True))
    if isinstance(space, spaces.Sequence) and not space.stack:
        return tuple(from_plain(space.feature_space, value) for value in plain)
    if isinstance(space, spaces.OneOf):
        return np.int64(plain[0]), from_plain(space[plain[0]], plain[1])
    if isinstance(space, spaces.Graph):
        return spaces.GraphInstance(*_arrays_from_plain(plain))
    if isinstance(space, spaces.Sequence):
        return _arrays_from_plain(plain)
    return space.from_jsonable([plain])[0]


def is_member(space: Space, plain: Any) -> bool:
    """Whether a JSON value stands for an action of this space."""
    try:
        action = from_plain(space, plain)
        whole = not isinstance(space, spaces.Discrete) or action == plain
        return bool(whole and action in space)
    except (TypeError, ValueError, LookupError, OverflowError):
        return False


def _arrays_to_plain(value: Any) -> Any:
    """For stacked sequences and graphs, whose arrays have no fixed shape."""
    if isinstance(value, np.ndarray):
        return {"dtype": str(value.dtype), "shape": list(value.shape), "data": value.tolist()}
    if isinstance(value, dict):
        return {"items": [[key, _arrays_to_plain(part)] for key, part in value.items()]}
    return [_arrays_to_plain(part) for part in value] if isinstance(value, tuple) else value


def _arrays_from_plain(plain: Any) -> Any:
    if isinstance(plain, list):
        return tuple(map(_arrays_from_plain, plain))
    if isinstance(plain, dict) and "items" in plain:
        return {key: _arrays_from_plain(part) for key, part in plain["items"]}
    if isinstance(plain, dict):
        return np.array(plain["data"], plain["dtype"]).reshape(plain["shape"])
    return plain
