"""The `random` agent: uniform over the allowed actions, and the baseline for the others."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.agents.actions import BoxActions, DiscreteActions
from rlvet.agents.base import Actor, Agent, UnsupportedSpace
from rlvet.core.masks import MASK_KEY
from rlvet.rollout.masks import CHOICE_SPACES

DRAWS_AT_ONCE = 256


class RandomAgent(Agent):
    name = "random"

    def __init__(self, env: Any, seed: int, gamma: float | None) -> None:
        super().__init__(env, seed, gamma)
        self._space = env.action_space
        self._explorer = self._actor(True, self._rng.spawn(1)[0])
        self._mask: Any = None

    def _actor(self, training: bool, rng: np.random.Generator) -> Actor:
        return _RandomActor(self._space, rng)

    def _begin(self, observation: Any, mask: Any) -> None:
        self._mask = mask

    def _choose(self) -> Any:
        return self._explorer.act(None, self._mask)

    def _observe(self, reward: float, observation: Any, mask: Any, terminated: bool) -> None:
        self._mask = mask


class _RandomActor(Actor):
    def __init__(self, space: Any, rng: np.random.Generator) -> None:
        self._draw = _sampler(space, rng).draw

    def act(self, observation: Any, mask: Any = None) -> Any:
        if mask is None and isinstance(observation, dict):
            mask = observation.get(MASK_KEY)
        return self._draw(mask)


def _sampler(space: Any, rng: np.random.Generator) -> Any:
    if isinstance(space, CHOICE_SPACES):
        return _ChoiceSampler(space, rng)
    if isinstance(space, spaces.Box):
        return _BoxSampler(space, rng)
    if isinstance(space, spaces.Dict):
        return _DictSampler(space, rng)
    if isinstance(space, spaces.Tuple):
        return _TupleSampler(space, rng)
    return _OwnSampler(space, rng)


class _ChoiceSampler:
    def __init__(self, space: Any, rng: np.random.Generator) -> None:
        self._space, self._choices, self._rng = space, DiscreteActions(space), rng
        self._drawn: list[Any] = []

    def draw(self, mask: Any) -> Any:
        choices, space = self._choices, self._space
        if mask is not None and (allowed := choices.allowed(mask)) is not None:
            # The allowed option with the largest random key is a uniform draw among them.
            keys = self._rng.random(choices.options) + allowed
            groups = zip(choices.offsets, choices.sizes, strict=True)
            return choices.member(np.array([keys[at : at + size].argmax() for at, size in groups]))
        if not choices.single:
            return choices.member(self._rng.integers(choices.sizes))
        if not self._drawn:
            drawn = self._rng.integers(space.n, size=DRAWS_AT_ONCE) + int(space.start)
            self._drawn = list(drawn.astype(space.dtype))
        return self._drawn.pop()


class _BoxSampler:
    def __init__(self, space: spaces.Box, rng: np.random.Generator) -> None:
        self._vector, self._rng = BoxActions(space), rng
        self._all_bounded = bool(self._vector.bounded.all())

    def draw(self, mask: Any) -> np.ndarray:
        vector = self._vector
        coordinates = self._rng.uniform(-1, 1, vector.size)
        if not self._all_bounded:
            coordinates = np.where(vector.bounded, coordinates, self._rng.normal(size=vector.size))
        return vector.member(coordinates)


class _DictSampler:
    def __init__(self, space: spaces.Dict, rng: np.random.Generator) -> None:
        self._parts = {key: _sampler(part, rng) for key, part in space.spaces.items()}

    def draw(self, mask: Any) -> dict[str, Any]:
        masks = mask if isinstance(mask, Mapping) else {}
        return {key: part.draw(masks.get(key)) for key, part in self._parts.items()}


class _TupleSampler:
    def __init__(self, space: spaces.Tuple, rng: np.random.Generator) -> None:
        self._parts = [_sampler(part, rng) for part in space.spaces]

    def draw(self, mask: Any) -> tuple[Any, ...]:
        if not isinstance(mask, tuple | list) or len(mask) != len(self._parts):
            return tuple(part.draw(None) for part in self._parts)
        return tuple(part.draw(own) for part, own in zip(self._parts, mask, strict=True))


class _OwnSampler:
    """Leaves sampling to a space such as Text, on a copy so that the user's stays unseeded."""

    def __init__(self, space: Any, rng: np.random.Generator) -> None:
        try:
            self._space = copy.deepcopy(space)
            self._space.seed(int(rng.integers(2**31)))
            self._space.sample()
        except (AttributeError, NotImplementedError, TypeError) as error:
            raise UnsupportedSpace(
                f"random needs an action space that it can copy, seed and sample, "
                f"which is not so for {space} ({error!r})."
            ) from error

    def draw(self, mask: Any) -> Any:
        if mask is not None:
            try:
                return self._space.sample(mask)
            except (AssertionError, TypeError, ValueError):
                pass  # As for every other space, a mask that does not fit is ignored.
        return self._space.sample()
