"""What environments with Gymnasium's spaces share: masks, a spec, wrappers and vector rewards."""

import inspect
import re
from collections.abc import Iterator, Mapping
from math import inf
from numbers import Integral
from typing import Any, Self

import numpy as np
from gymnasium import Wrapper
from gymnasium.spaces import Box, Tuple
from gymnasium.vector import VectorWrapper

from rlvet.adapters.base import Adapter
from rlvet.adapters.vector_reward import Scalariser, scalariser_for
from rlvet.core.masks import mask_reader

_LIMIT = re.compile(
    r"_?(max_?(episode_|ep_|num_|n_)?(steps?|time_?steps|cycles|turns|len(gth)?)(_per_episode)?"
    r"|episode_(len(gth)?|limit)|(step|time)_limit|horizon)",
    re.IGNORECASE,
)


class SpacesAdapter(Adapter):
    """Its handler calls `prepared` on each new one.

    A vector reward becomes one number, which keeps the entries for the rules to see.
    """

    _scalarisers: Mapping[Any, Scalariser] = {}  # By agent. A lone one is None.

    def __init__(self, env: Any, time_limit: int | None = None) -> None:
        super().__init__(env)
        self.read_mask = mask_reader(env)
        spec = getattr(env, "spec", None)
        self.nondeterministic = getattr(spec, "nondeterministic", False) is True
        self.time_limit = time_limit or getattr(spec, "max_episode_steps", None)

    def prepared(self, reward_weights: tuple[float, ...]) -> Self:
        """Make it ready to be audited, which takes the spaces that a subclass reads."""
        self._freeze_normalisers()
        self._weigh_rewards(reward_weights)
        return self

    @property
    def reward_range(self) -> Any:
        # A wrapper may rescale the reward, so only the outermost layer's word counts.
        return getattr(self.env, "reward_range", None)

    @property
    def declared_limits(self) -> dict[str, int]:
        # No property is read, as that would run the user's code.
        names = filter(_LIMIT.fullmatch, dir(self.inner))
        limits = {name: inspect.getattr_static(self.inner, name, None) for name in names}
        limits |= {"max_episode_steps": self.time_limit} if self.time_limit else {}
        return {
            name: int(n) for name, n in limits.items() if isinstance(n, Integral) and int(n) > 1
        }

    @property
    def has_wrapped_action_space(self) -> bool:
        return getattr(self.inner, "action_space", self.action_space) != self.action_space

    def _freeze_normalisers(self) -> None:
        """Stop running statistics, which outlive a reset on purpose and would hide real faults."""
        layer, normalised = self.env, set()
        while isinstance(layer, Wrapper | VectorWrapper):
            if hasattr(type(layer), "update_running_mean"):
                layer.update_running_mean = False  # type: ignore[union-attr]
                normalised.add("observation" if hasattr(layer, "obs_rms") else "reward")
            layer = layer.env
        self.normalises = frozenset(normalised)

    def _weigh_rewards(self, weights: tuple[float, ...]) -> None:
        """Have a declared vector reward added up. Raises UsageError if the weights do not fit."""
        made = {agent: scalariser_for(space, weights) for agent, space in self._reward_spaces()}
        self._scalarisers = {agent: each for agent, each in made.items() if each}

    @property
    def guesses_weights(self) -> bool:
        return any(one.has_seen_a_vector and not one.weights for one in self._scalarisers.values())

    def _reward_spaces(self) -> Iterator[tuple[Any, Any]]:
        """Yield each agent, and what it declares. Wrappers do not pass the attribute on."""
        layer = self.env
        while isinstance(layer, Wrapper | VectorWrapper) and not hasattr(layer, "reward_space"):
            layer = layer.env
        declared = getattr(layer, "reward_space", None)
        yield None, self._reward_for_each_player() if declared is None else declared

    def _reward_for_each_player(self) -> Box | None:
        """In a game for EPyMARL, each space is a Tuple with a part for each player."""
        seen, done = self.observation_space, self.action_space
        if isinstance(seen, Tuple) and isinstance(done, Tuple) and len(seen) == len(done) > 1:
            return Box(-inf, inf, (len(done),), np.float64)
        return None
