"""Ways to play blind. Uniform noise alone dithers near the start, and misses most faults."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from itertools import chain, count, cycle, islice, repeat
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.rollout.sampling import draw, no_op, working_range
from rlvet.rollout.snapshot import bytes_in

SEEDS = 1_000_000  # Short enough to read, and within what every generator accepts.
_MOST_CHOICES = 256
ActionStream = Iterator[Any]


class ActionSampler(ABC):
    """Hands out seeds, and streams of random actions, each of one style."""

    def __init__(self, seed: int, action_bytes: int) -> None:
        self.random = random.Random(seed)
        self.action_bytes = action_bytes  # What the record of one action weighs.
        self.choices: list[Any] = []  # Every action, if there are few.

    def seed(self) -> int:
        return int(self.random.random() * SEEDS)

    @abstractmethod
    def varied(self) -> ActionStream:
        """Each style in turn."""

    @abstractmethod
    def uniform(self) -> ActionStream: ...

    @abstractmethod
    def constant(self) -> ActionStream: ...

    @abstractmethod
    def biased(self) -> ActionStream: ...

    def held(self) -> ActionStream:
        return self._hold(self.uniform(), self.random.choice((4, 12, 40)))

    def corners(self) -> ActionStream:
        """Actions at their bounds, if they have any."""
        return self.held()

    def hold_among(self, actions: list[Any], longest: int) -> ActionStream:
        return self._hold((self.random.choice(actions) for _ in count()), longest)

    def _hold(self, source: ActionStream, longest: int) -> ActionStream:
        pick = self.random.random
        return chain.from_iterable(repeat(action, 1 + int(pick() * longest)) for action in source)


class SpaceSampler(ActionSampler):
    """Draws from a Gymnasium space. Its streams are endless."""

    def __init__(self, space: Space, seed: int, avoided: Collection[Any] = ()) -> None:
        super().__init__(seed, action_bytes=bytes_in(no_op(space)))
        self.space = space
        self._rng = np.random.default_rng(seed)
        self._avoided = avoided if isinstance(space, spaces.Discrete) else ()
        self.choices = self._every_choice()
        self._uniform = self._pool(corners=False)
        self._corners = self._pool(corners=True)
        self._constants = chain(self._landmarks(), self._corners)
        self._styles: Iterator[Callable[[], ActionStream]] = cycle(
            (self.uniform, self.constant, self.held, self.corners, self.biased, self.loop)
        )

    def varied(self) -> ActionStream:
        return next(self._styles)()

    def uniform(self) -> ActionStream:
        return self._uniform

    def constant(self) -> ActionStream:
        return repeat(next(self._constants))

    def corners(self) -> ActionStream:
        return self._hold(self._corners, self.random.choice((1, 6, 30)))

    def biased(self) -> ActionStream:
        """Mostly two or three favourite actions, so that the walk drifts somewhere."""
        favourites, pick = list(islice(self._corners, 3)), self.random.random
        return (
            next(self._uniform) if (x := pick()) > 0.75 else favourites[int(x * x * 5)]
            for _ in count()
        )

    def loop(self) -> ActionStream:
        """A short cycle, which finds resonances."""
        hold = self.random.choice((1, 1, 5, 20, 40))
        parts = islice(self._corners, self.random.randint(2, 4))
        return cycle([action for part in parts for action in repeat(part, hold)])

    def _pool(self, *, corners: bool) -> ActionStream:
        limits = working_range(self.space)
        number = 64 if limits is None else max(1, min(1024, 2**16 // max(1, limits[0].size)))
        batches = (draw(self.space, self._rng, number, corners=corners) for _ in count())
        actions = chain.from_iterable(batches)
        if self._avoided and self.choices:
            return (action for action in actions if action not in self._avoided)
        return actions

    def _every_choice(self) -> list[Any]:
        """The members of a small Discrete space."""
        if not isinstance(self.space, spaces.Discrete) or int(self.space.n) > _MOST_CHOICES:
            return []
        values = (np.arange(int(self.space.n)) + int(self.space.start)).astype(self.space.dtype)
        return [value for value in values if value not in self._avoided]

    def _landmarks(self) -> list[Any]:
        limits = working_range(self.space)
        if isinstance(self.space, spaces.Discrete):
            return self.random.sample(self.choices, len(self.choices))
        ends = [end.astype(self.space.dtype) for end in limits or ()]
        return [no_op(self.space), *ends]
