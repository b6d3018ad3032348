"""The one interface through which rlvet drives an environment."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space

from rlvet.core.errors import UsageError
from rlvet.core.kinds import Kind
from rlvet.core.masks import MaskReader
from rlvet.core.wording import count, type_name

StepResult = tuple[Any, Any, Any, Any, Any]


class MalformedReturn(Exception):
    """A call returned something that cannot be taken apart."""


def shape_of(result: Any) -> str:
    return count(len(result), "value") if isinstance(result, tuple) else type_name(result)


class ServerBusy(UsageError):
    """No instance can be had, as the server's sessions are all in use."""


@dataclass(slots=True)
class CallingConvention:
    """The calling convention that an environment's first calls showed. None until then."""

    bare_reset: bool | None = None
    step_values: int | None = None


class Adapter(ABC):
    """Changes the shape of an environment's results and never their values.

    It also says how the framework's trainer treats them, so that no rule need ask which it is.
    """

    kind = Kind.SINGLE_AGENT
    observation_space: Space
    action_space: Space
    roster: tuple[Any, ...] = (None,)  # The agents. A lone one is None.
    normalises: frozenset[str] = frozenset()  # Holds "observation" or "reward".
    score_range: tuple[float, float] | None = None  # The user's, for an episode's whole reward.
    takes_seed = True
    has_other_agents = False  # Agents that the action does not drive also change what is seen.
    runs_made_up_input = False  # If so, it may write nowhere outside the project.

    trainer_passes_seed = True  # If not, a seed that is ignored breaks no promise.
    trainer_skips_nan = False  # It leaves such a reward out of the sum.
    trainer_needs_dict_info = True

    def __init__(self, env: Any) -> None:
        self.env = env
        self.read_mask: MaskReader = lambda observation, info: None
        self.nondeterministic = False
        self.time_limit: int | None = None

    @abstractmethod
    def reset(self, seed: int | None) -> tuple[Any, Any]:
        """Return the observation and the info. With no seed, the random stream must go on."""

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

    @property
    def guesses_weights(self) -> bool:
        """Whether the rewards so far were vectors, for which the user gave no weights."""
        return False

    @property
    def reward_range(self) -> Any:
        """What the environment declares for one step's reward, unchecked."""
        return None

    @property
    def declared_limits(self) -> dict[str, int]:
        """Whatever may be meant as the most steps in an episode, by name."""
        return {}

    @property
    def has_wrapped_action_space(self) -> bool:
        """Whether a wrapper put another action space in place of the environment's own."""
        return False

    def trainer_accepts(self, reward: Any) -> bool:
        """Whether training goes on after a reward that is not a plain number."""
        is_complex = isinstance(reward, np.complexfloating)
        return hasattr(reward, "__float__") and not getattr(reward, "shape", ()) and not is_complex

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()
