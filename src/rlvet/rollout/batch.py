"""Episodes gathered so that a rule can check thousands of steps with a few array operations."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from rlvet.adapters.base import Adapter
from rlvet.core.episode import Ending, Episode, FaultKind
from rlvet.core.violation import Severity
from rlvet.core.wording import moment
from rlvet.rollout.columns import as_floats
from rlvet.rollout.masks import is_readable
from rlvet.rollout.membership import MismatchKind, SpaceMismatch, find_mismatches


@dataclass(frozen=True, slots=True)
class FaultyStep:
    """Where an episode rule saw a fault. Step 0 is the reset."""

    episode: Episode
    step: int
    message: str
    severity: Severity | None = None
    cause: str = ""
    worst: tuple[float, str] | None = None  # The batch's largest excess, and a sentence on it.


class Batch:
    """Consecutive episodes of one instance, with the spaces that its columns should be in."""

    def __init__(self, adapter: Adapter, episodes: list[Episode]) -> None:
        self.adapter, self.episodes = adapter, episodes
        self.observation_space, self.action_space = adapter.observation_space, adapter.action_space
        self._columns: dict[str, list[Any]] = {}

    def for_each_agent(self, scan: "Scan") -> Iterable[FaultyStep]:
        """Scan what was given to each agent by itself."""
        return scan(self)

    @cached_property
    def rewards(self) -> np.ndarray:
        """With NaN for any that is no number."""
        return as_floats(self.column("rewards"))

    def agent_batches(self) -> Iterable[tuple[Any, "Batch"]]:
        """Return what was given to each agent. A lone one is None."""
        return [(None, self)]

    def outcomes(self) -> list[tuple[str, str, float, float]]:
        """Return the ending, agent's name, return and last reward, for each episode that ended."""
        rewards, played = self.rewards, [episode for episode in self.episodes if episode.rewards]
        if not played:
            return []
        starts = np.cumsum([0, *(len(episode.rewards) for episode in played)])
        sums, lasts = (
            np.add.reduceat(rewards, starts[:-1]).tolist(),
            rewards[starts[1:] - 1].tolist(),
        )
        return [
            (episode.ending.word, "", total, last)
            for episode, total, last in zip(played, sums, lasts, strict=True)
            if episode.ending is not Ending.CONTINUES
        ]

    def column(self, name: str) -> list[Any]:
        """Return one of the episodes' columns, joined end to end."""
        if name not in self._columns:
            parts = [getattr(episode, name) for episode in self.episodes]
            self._columns[name] = list(chain.from_iterable(parts))
        return self._columns[name]

    def locate(self, name: str, index: int) -> tuple[Episode, int]:
        """Return the episode and step of an entry of a joined column."""
        first_step = 0 if name in ("observations", "infos", "masks") else 1
        for episode in self.episodes:
            if index < len(getattr(episode, name)):
                return episode, index + first_step
            index -= len(getattr(episode, name))
        raise IndexError(name)

    def of_odd_type(
        self, name: str, is_usual: Callable[[type], bool]
    ) -> Iterator[tuple[Episode, int, Any]]:
        """Yield the episode, step and value of a column's first entry of each unusual type."""
        column = self.column(name)
        odd = {kind for kind in set(map(type, column)) if not is_usual(kind)}
        for index, value in enumerate(column if odd else ()):
            if type(value) in odd:
                odd.remove(type(value))
                yield *self.locate(name, index), value

    def masks_in_force(self) -> Iterator[tuple[Episode, list[tuple[int, Any]]]]:
        """Yield each episode, with the number and mask of each step that an action follows."""
        for episode in self.episodes:
            masks = episode.masks if episode.ending is Ending.CONTINUES else episode.masks[:-1]
            yield episode, list(enumerate(masks))

    def has_unreadable_mask(self, episode: Episode, step: int) -> bool:
        """Whether the action of a step was chosen under a mask that rlvet could not read."""
        return step > 0 and not is_readable(self.action_space, episode.masks[step - 1])

    def faulty_observations(self, problem: MismatchKind) -> Iterator[FaultyStep]:
        for mismatch in self._observation_mismatches:
            if mismatch.problem is problem:
                episode, step = self.locate("observations", mismatch.index)
                message = f"{moment(step).capitalize()}, {mismatch.text}."
                yield FaultyStep(episode, step, message, mismatch.severity, worst=mismatch.worst)

    def failed_calls(self, kind: FaultKind) -> Iterator[FaultyStep]:
        for episode in self.episodes:
            if (fault := episode.fault) and fault.kind is kind:
                yield FaultyStep(
                    episode, fault.step, fault.message, cause="".join(fault.frames[-1:])
                )

    @cached_property
    def _observation_mismatches(self) -> list[SpaceMismatch]:
        space, column = self.observation_space, self.column("observations")
        return sorted(
            find_mismatches(space, column, "observation"), key=lambda mismatch: mismatch.index
        )


Scan = Callable[[Batch], Iterable[FaultyStep]]
