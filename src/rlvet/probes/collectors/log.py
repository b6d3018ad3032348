"""The ground truth: every step that the counters took, as they themselves wrote it down.

Each environment has a file, so that those in a collector's own subprocesses are logged too.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from rlvet.probes.collectors.checks import MIXED_AGENTS, MIXED_ENVIRONMENTS, MIXED_EPISODES, SHIFTED


class Stamp(NamedTuple):
    """An observation. Episodes count from 1, so that a row of zeros is never a stamp."""

    agent: int
    episode: int
    env: int
    step: int

    @property
    def next(self) -> "Stamp":
        return Stamp(self.agent, self.episode, self.env, self.step + 1)

    @property
    def stream(self) -> tuple[int, int]:
        return self.env, self.agent

    def confusion(self, other: "Stamp") -> str:
        """Return the check that fails when `other` is found in this one's place."""
        if other.env != self.env:
            return MIXED_ENVIRONMENTS
        if other.agent != self.agent:
            return MIXED_AGENTS
        return MIXED_EPISODES if other.episode != self.episode else SHIFTED


@dataclass(slots=True, eq=False)
class LoggedStep:
    """One agent's step, named by the observation that it acted on."""

    stamp: Stamp
    action: float
    reward: float
    terminated: bool
    truncated: bool
    # When it happened in its environment, counted in steps and in calls. Environments side by
    # side keep pace in the first if they reset within a step, and otherwise in the second.
    ticks: tuple[int, int]
    index: int  # In its stream.
    cut: bool = False  # Its episode had not ended, and went no further.
    bootstrap: float | None = None  # What the collector says that it adds to the reward.

    @property
    def ends(self) -> bool:
        return self.terminated or self.truncated

    @property
    def at_limit(self) -> bool:
        """Whether a time limit may have struck here: the counter's, or the collector's own."""
        return self.truncated or self.cut


def claim(folder: str) -> int:
    """Return an environment number that no other process has."""
    for number in count():
        try:
            Path(folder, str(number)).touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    return number


def write(folder: str, env: int, steps: list[Any]) -> None:
    """Log one call. A reset has no steps."""
    with Path(folder, str(env)).open("a") as file:
        file.write(json.dumps(steps) + "\n")


class StepLog:
    def __init__(self, folder: str) -> None:
        self.streams: dict[tuple[int, int], list[LoggedStep]] = defaultdict(list)
        self.observations: set[Stamp] = set()
        self.steps = 0  # Of environments, however many agents acted.
        for path in sorted(Path(folder).iterdir(), key=lambda path: int(path.name)):
            self._read(path)
        self.streams = dict(self.streams)
        self.taken = {one.stamp: one for stream in self.streams.values() for one in stream}
        for stamp, one in self.taken.items():
            one.cut = not one.ends and stamp.next not in self.taken
        self.has_agents = any(agent for _, agent in self.streams)
        self.is_continuous = any(isinstance(one.action, float) for one in self.taken.values())

    def _read(self, path: Path) -> None:
        steps = 0
        # The last piece is empty, or was cut off by a death.
        for call, line in enumerate(path.read_text().split("\n")[:-1]):
            entries = json.loads(line)
            steps += bool(entries)
            for numbers, action, reward, terminated, truncated in entries:
                stamp = Stamp(*numbers)
                stream = self.streams[stamp.stream]
                ticks = (steps, call)
                stream.append(
                    LoggedStep(stamp, action, reward, terminated, truncated, ticks, len(stream))
                )
                self.observations.update((stamp, stamp.next))
        self.steps += steps

    def stamp(self, observation: Any) -> Stamp | None:
        """Return a stored observation as a stamp, if an environment could have given it."""
        if observation in self.observations:
            return Stamp(*map(int, observation))
        agent, episode, env, step = observation
        # The newest episode of an environment may have been reset and never stepped.
        is_new = step == 0 and Stamp(agent, episode - 1, env, 0) in self.observations
        return Stamp(*map(int, observation)) if is_new else None

    def name(self, stamp: Stamp) -> str:
        agent = f", agent {stamp.agent}" if self.has_agents else ""
        return f"(environment {stamp.env}{agent}, episode {stamp.episode}, step {stamp.step})"
