"""What every agent and actor offers, and the one loop in which agents meet an environment."""

from abc import ABC, abstractmethod
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

import numpy as np

from rlvet.core.errors import UsageError
from rlvet.core.masks import mask_reader

DEFAULT_GAMMA = 0.99
SEED_LIMIT = 1_000_000
# Sums and squares of rewards up to this size still fit in a double.
REWARD_LIMIT = 1e100


class UnsupportedSpace(UsageError):
    """The agent cannot work with this observation or action space. The message says why."""


class Actor(ABC):
    """Plays its agent's current policy, with a random stream of its own. It never learns."""

    def reset(self) -> None:  # noqa: B027  Most actors have nothing to forget.
        """Forget the episode so far. Call this before each episode."""

    @abstractmethod
    def act(self, observation: Any, mask: Any = None) -> Any:
        """Return a member of the action space that `mask` allows.

        Without `mask`, the `action_mask` entry of a dict observation is used if there is one.
        """


class Agent(ABC):
    """Learns from an environment and hands out actors. Build one with `make`."""

    name: ClassVar[str]

    def __init__(self, env: Any, seed: int, gamma: float | None) -> None:
        if not isinstance(seed, Integral) or seed < 0:
            raise UsageError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        self.gamma: float = _discount(env, gamma)
        self._outline = _outline(env)
        # Two streams, so that evaluating an agent does not change what it goes on to learn.
        streams = np.random.default_rng(int(seed)).spawn(2)
        self._rng: np.random.Generator = streams[0]
        self._actor_seeds: np.random.Generator = streams[1]

    def learn(self, env: Any, steps: int) -> None:
        """Reset `env` and learn from exactly `steps` steps of it. A later call carries on."""
        if not isinstance(steps, Integral) or steps < 0:
            raise UsageError(f"The steps must be a whole number from 0 up, not {steps!r}.")
        if _outline(env) != self._outline:
            raise UsageError(
                f"This {self.name} agent was made for other spaces than "
                f"{env.observation_space} and {env.action_space}."
            )
        read_mask = mask_reader(env)
        step, choose, observe = env.step, self._choose, self._observe
        terminated = truncated = True
        for _ in range(steps):
            if terminated or truncated:
                observation, info = env.reset(seed=int(self._rng.integers(SEED_LIMIT)))
                self._begin(observation, read_mask(observation, info))
            observation, reward, terminated, truncated, info = step(choose())
            # No action follows termination, and some environments have no mask to give there.
            mask = None if terminated else read_mask(observation, info)
            if type(reward) is not float or not -REWARD_LIMIT <= reward <= REWARD_LIMIT:
                reward = _usable_reward(reward)
            observe(reward, observation, mask, bool(terminated))

    def actor(self, mode: Literal["evaluation", "training"] = "evaluation") -> Actor:
        """Return an actor that exploits what was learned, or one that explores as `learn` does."""
        if mode not in ("evaluation", "training"):
            raise UsageError(f"An actor's mode is 'evaluation' or 'training', not {mode!r}.")
        return self._actor(mode == "training", self._actor_seeds.spawn(1)[0])

    def value(self, observation: Any) -> float:
        """Return the estimated discounted return of an episode that starts at `observation`."""
        raise UsageError(f"The {self.name} agent has no critic or Q-table, so it has no values.")

    @abstractmethod
    def _actor(self, training: bool, rng: np.random.Generator) -> Actor: ...

    @abstractmethod
    def _begin(self, observation: Any, mask: Any) -> None:
        """Start an episode. An unfinished one counts as truncated, so its future keeps a value."""

    @abstractmethod
    def _choose(self) -> Any:
        """Return the training action for the latest observation."""

    @abstractmethod
    def _observe(self, reward: float, observation: Any, mask: Any, terminated: bool) -> None:
        """Take in the outcome of the latest action."""


def declared(env: Any, attribute: str) -> Any:
    """Return an attribute from the outermost wrapper that has it, or None."""
    if hasattr(env, "has_wrapper_attr") and env.has_wrapper_attr(attribute):
        return env.get_wrapper_attr(attribute)
    return getattr(env, attribute, None)


def _discount(env: Any, gamma: Any) -> float:
    source = "gamma"
    if gamma is None:
        source, gamma = "The environment's discount_factor", declared(env, "discount_factor")
    if gamma is None:
        return DEFAULT_GAMMA
    if not isinstance(gamma, Real) or not 0 <= float(gamma) <= 1:
        raise UsageError(f"{source} must be a number from 0 to 1, not {gamma!r}.")
    return float(gamma)


def _outline(env: Any) -> list[tuple[Any, ...]]:
    # Not the spaces themselves: custom ones often lack equality, and an image's bounds are large.
    try:
        both = (env.observation_space, env.action_space)
    except AttributeError as error:
        raise UsageError(f"An agent needs an environment with both spaces: {error}.") from error
    return [
        (getattr(space, "shape", None), np.ravel(getattr(space, "n", 0)).tolist()) for space in both
    ]


def _usable_reward(reward: Any) -> float:
    """Read any reward as a bounded float. What is not a finite number counts as 0."""
    try:
        number = float(reward.item() if isinstance(reward, np.ndarray) else reward)
    except (TypeError, ValueError, OverflowError):
        return 0.0
    return max(-REWARD_LIMIT, min(REWARD_LIMIT, number)) if number - number == 0 else 0.0
