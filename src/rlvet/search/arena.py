"""All that the search knows of an environment, and of a policy."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Space

SEED_LIMIT = 1_000_000


class Policy(Protocol):
    """Chooses actions. `reset` is called before each episode."""

    def reset(self) -> None: ...

    def act(self, observation: Any, mask: np.ndarray | None, /) -> Any: ...


class Arena(Protocol):
    """One instance of an environment. A state is reached again by replaying seed and actions."""

    @property
    def observation_space(self) -> Space: ...

    @property
    def action_space(self) -> Space: ...

    @property
    def time_limit(self) -> int | None:
        """The declared limit. An environment without one may still keep its own."""

    @property
    def repeatable(self) -> bool:
        """Whether the same seed and actions give the same episode."""

    @property
    def has_goal(self) -> bool: ...

    @property
    def goal_is_cheap(self) -> bool:
        """Whether `goal` may be called on every step."""

    @property
    def spoiled(self) -> bool:
        """Whether the current episode met an exception or a non-finite value."""

    @property
    def has_cut_an_episode(self) -> bool:
        """Whether one was stopped before its end, to avoid another fault or to fit in memory."""

    @property
    def guesses_weights(self) -> bool:
        """Whether the reward is a vector's sum, with weights that the user did not give."""

    @property
    def out_of_time(self) -> bool:
        """Whether there is only time left to confirm what has been found."""

    @property
    def must_conclude(self) -> bool:
        """Whether even the time for confirming is gone."""

    def reset(self, *, seed: int) -> tuple[Any, Mapping[str, Any]]: ...

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Mapping[str, Any]]: ...

    def mask(self) -> np.ndarray | None:
        """Which of the discrete actions are allowed now, if the environment says."""

    def goal(self) -> float:
        """The goal of the episode as it stands, or NaN if it is not available now."""
