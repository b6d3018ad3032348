"""Reads an environment's spaces, converting those of the old `gym` package."""

from typing import Any

from gymnasium import Space, spaces

from rlvet.core.errors import UsageError
from rlvet.core.wording import type_name

DEEPEST_SPACE = 32


def read_space(env: Any, attribute: str) -> Space:
    space = getattr(env, attribute, None)
    if space is None:
        raise UsageError(
            f"{type(env).__name__} has no {attribute}. Set it in the constructor, to a space "
            "from gymnasium.spaces."
        )
    return as_space(space, attribute)


def as_space(space: Any, name: str) -> Space:
    return _convert(space, name, depth=0)


def _convert(space: Any, attribute: str, depth: int) -> Space:
    if depth > DEEPEST_SPACE:
        raise UsageError(f"The {attribute} is nested deeper than {DEEPEST_SPACE}, the limit.")
    if isinstance(space, Space):
        if isinstance(space, spaces.Dict | spaces.Tuple):
            for part in space.values() if isinstance(space, spaces.Dict) else space:
                _convert(part, attribute, depth + 1)
        return space
    kinds = {kind.__name__ for kind in type(space).__mro__ if kind.__module__.startswith("gym.")}
    if "Box" in kinds:
        return spaces.Box(space.low, space.high, space.shape, space.dtype)
    if "Discrete" in kinds:
        return spaces.Discrete(space.n, start=getattr(space, "start", 0))
    if "MultiDiscrete" in kinds:
        return spaces.MultiDiscrete(space.nvec, space.dtype)
    if "MultiBinary" in kinds:
        return spaces.MultiBinary(space.n)
    if "Tuple" in kinds:
        return spaces.Tuple([_convert(part, attribute, depth + 1) for part in space.spaces])
    if "Dict" in kinds:
        parts = space.spaces.items()
        return spaces.Dict([(key, _convert(part, attribute, depth + 1)) for key, part in parts])
    if "Space" in kinds:
        return _OldSpace(space)
    raise UsageError(
        f"The {attribute} is {type_name(space)}. It must be a space from gymnasium.spaces."
    )


class _OldSpace(Space):
    """A `gym` space that has no exact counterpart."""

    def __init__(self, space: Any) -> None:
        super().__init__()
        self._space = space

    def seed(self, seed: int | None = None) -> Any:
        return self._space.seed(seed)

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return self._space.sample()

    def contains(self, x: Any) -> bool:
        return bool(self._space.contains(x))

    def __repr__(self) -> str:
        return repr(self._space)
