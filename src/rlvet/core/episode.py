"""The record of one episode, kept as columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar

from rlvet.core.kinds import Kind


class Ending(Enum):
    """What follows a step. Termination wins if an environment signals both endings."""

    CONTINUES = auto()
    TERMINATED = auto()  # No further reward is possible, so the future is worth zero.
    TRUNCATED = auto()  # Cut short from outside, so the future still has value.

    @cached_property
    def word(self) -> str:
        """How a report says that an episode ended."""
        return "stopped" if self is Ending.CONTINUES else self.name.lower()


class FaultKind(Enum):
    """Why a call into the environment gave no usable result."""

    RAISED = auto()
    MALFORMED = auto()
    DIED = auto()
    HUNG = auto()
    OUT_OF_MEMORY = auto()


@dataclass(frozen=True, slots=True)
class Fault:
    """A call that gave no usable result. `step` is 0 for `reset`."""

    kind: FaultKind
    message: str
    step: int
    frames: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Step:
    """One action and its outcome: a row of an episode's columns, built only when asked for."""

    agent: Any  # None where there is only one.
    action: Any
    observation: Any  # What the action led to.
    reward: Any
    ending: Ending
    info: Mapping[str, Any]


@dataclass(slots=True)
class Episode:
    """What an environment returned, untidied, from one `reset` onwards.

    `observations`, `infos` and `masks` start with what `reset` gave, so entry n follows step n.
    The other columns start with the first step. An action whose step failed has no other entry.
    """

    kind: ClassVar[Kind] = Kind.SINGLE_AGENT

    seed: int | None
    env: Any = field(default=None, repr=False)
    observations: list[Any] = field(default_factory=list)
    infos: list[Any] = field(default_factory=list)
    masks: list[Any] = field(default_factory=list)
    actions: list[Any] = field(default_factory=list)
    rewards: list[Any] = field(default_factory=list)
    terminations: list[Any] = field(default_factory=list)
    truncations: list[Any] = field(default_factory=list)
    agents: list[Any] | None = None  # Who took each step, where there are several.
    ending: Ending = Ending.CONTINUES  # Still CONTINUES if rlvet stopped the episode.
    fault: Fault | None = None

    @property
    def length(self) -> int:
        """The number of completed steps."""
        return len(self.rewards)

    @property
    def initial_observation(self) -> Any:
        return self.observations[0]

    @property
    def initial_info(self) -> Mapping[str, Any]:
        return self.infos[0]

    def trajectories(self) -> dict[Any, "Episode"]:
        """Return each agent's own part in the episode. A lone agent is None."""
        return {None: self}

    @property
    def steps(self) -> list[Step]:
        """The episode as rows."""
        return [
            Step(
                agent=self.agents[index] if self.agents else None,
                action=self.actions[index],
                observation=self.observations[index + 1],
                reward=self.rewards[index],
                ending=self.ending if index + 1 == self.length else Ending.CONTINUES,
                info=self.infos[index + 1],
            )
            for index in range(self.length)
        ]
