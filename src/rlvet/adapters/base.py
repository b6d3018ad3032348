"""The one interface through which rlvet drives an environment."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gymnasium import Space, Wrapper
from gymnasium.vector import VectorWrapper

from rlvet.adapters.vector_reward import Scalariser, scalariser_for
from rlvet.core.errors import UsageError
from rlvet.core.kinds import Kind
from rlvet.core.masks import MaskReader, mask_reader

StepResult = tuple[Any, Any, Any, Any, Any]


class MalformedReturn(Exception):
    """A call returned something that cannot be taken apart."""


class Occupied(UsageError):
    """No instance can be had, as the server's sessions are all in use."""


@dataclass(slots=True)
class CallingConvention:
    """The calling convention that an environment's first calls showed. None until then."""

    bare_reset: bool | None = None
    step_values: int | None = None


class Adapter(ABC):
    """Changes the shape of an environment's results and never their values.

    A vector reward becomes one number, which keeps the entries for the rules to see.
    """

    kind = Kind.SINGLE_AGENT
    observation_space: Space
    action_space: Space
    normalises: frozenset[str] = frozenset()  # Holds "observation" or "reward".
    _scalarisers: Mapping[Any, Scalariser] = {}  # By agent. A lone one is None.

    def __init__(self, env: Any, time_limit: int | None = None) -> None:
        self.env = env
        self.read_mask: MaskReader = mask_reader(env)
        spec = getattr(env, "spec", None)
        self.nondeterministic = getattr(spec, "nondeterministic", False) is True
        self.time_limit: int | None = time_limit or getattr(spec, "max_episode_steps", None)

    @abstractmethod
    def reset(self, seed: int | None) -> tuple[Any, Any]:
        """Return the observation and the info."""

    @abstractmethod
    def step(self, action: Any) -> StepResult:
        """Return the observation, reward, terminated flag, truncated flag and info."""

    @property
    def inner(self) -> Any:
        """The environment under any wrappers."""
        return getattr(self.env, "unwrapped", self.env)

    @property
    def metadata(self) -> dict[str, Any]:
        metadata = getattr(self.env, "metadata", None)
        return metadata if isinstance(metadata, dict) else {}

    @property
    def render_mode(self) -> str | None:
        return getattr(self.env, "render_mode", None)

    def freeze_normalisers(self) -> None:
        """Stop running statistics, which outlive a reset on purpose and would hide real faults."""
        layer, kinds = self.env, set()
        while isinstance(layer, Wrapper | VectorWrapper):
            if hasattr(type(layer), "update_running_mean"):
                layer.update_running_mean = False  # type: ignore[union-attr]
                kinds.add("observation" if hasattr(layer, "obs_rms") else "reward")
            layer = layer.env
        self.normalises = frozenset(kinds)

    def weigh_rewards(self, weights: tuple[float, ...]) -> None:
        """Have a declared vector reward added up. Raises UsageError if the weights do not fit."""
        made = {agent: scalariser_for(space, weights) for agent, space in self._reward_spaces()}
        self._scalarisers = {agent: each for agent, each in made.items() if each}

    @property
    def guesses_weights(self) -> bool:
        """Whether the rewards so far were vectors, for which the user gave no weights."""
        return any(one.has_seen_a_vector and not one.weights for one in self._scalarisers.values())

    def _reward_spaces(self) -> Iterator[tuple[Any, Any]]:
        """Yield each agent, and what it declares. Wrappers do not pass the attribute on."""
        layer = self.env
        while isinstance(layer, Wrapper | VectorWrapper) and not hasattr(layer, "reward_space"):
            layer = layer.env
        yield None, getattr(layer, "reward_space", None)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()
