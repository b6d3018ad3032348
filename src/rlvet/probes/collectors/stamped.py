"""The debug counters as a collector gets them: they stamp and log their own steps.

The plain counters repeat their rewards, run in step with one another and only truncate, which
would hide most faults. Here rewards are all different, and lengths and endings vary.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rlvet.core.errors import UsageError
from rlvet.envs import debug_counter
from rlvet.envs.debug_counter.counters import ByAgent, Counters, Results
from rlvet.probes.collectors import log

_ACTIONS = 16  # Enough that two steps seldom share one.
_AGENTS = 3
_LENGTHS = (2, 11)
_SEVERAL = {"pettingzoo": "ParallelDebugCounterEnv", "rllib": "MultiAgentDebugCounterEnv"}


@dataclass(frozen=True)
class MakeEnv:
    """The `make_env` that a collector is given."""

    folder: str
    seed: int
    most_steps: int  # For one environment.

    def __call__(self, *, kind: str = "gymnasium", continuous: bool = False) -> Any:
        if kind == "gymnasium":
            return StampedEnv(StampedCounters(self, 1, continuous))
        if kind not in _SEVERAL:
            raise ValueError(f'kind is "gymnasium", "pettingzoo" or "rllib", not {kind!r}.')
        return getattr(debug_counter, _SEVERAL[kind])(StampedCounters(self, _AGENTS, continuous))


class StampedCounters(Counters):
    """Fills in the episode and environment ids that the plain counters take from the policy."""

    def __init__(self, source: MakeEnv, num_agents: int, continuous: bool) -> None:
        super().__init__(num_agents, 0)
        self.action_spaces = {
            agent: spaces.Box(-1, 1, (1,)) if continuous else spaces.Discrete(_ACTIONS)
            for agent in self.roster
        }
        self._source, self._continuous = source, continuous
        self._env: int | None = None
        self._episode = self._steps = 0

    def __getstate__(self) -> dict[str, Any]:
        # Some vector environments are made by copying one, and each copy needs its own number.
        return {**vars(self), "_env": None, "_episode": 0}

    def reset(self) -> tuple[ByAgent, ByAgent]:
        if self._env is None:
            self._env = log.claim(self._source.folder)
            self._random = Random(f"{self._source.seed} {self._env}")
            for space in self.action_spaces.values():
                space.seed(self._random.getrandbits(32))
        self._episode += 1
        self.base_episode_len = self._random.randint(*_LENGTHS)
        self._terminates = self._random.random() < 0.5
        log.write(self._source.folder, self._env, [])
        return super().reset()

    def step(self, actions: Mapping[int, Any]) -> Results:
        if self._env is None or not self.active:
            when = (
                "before reset()"
                if self._env is None
                else "after the episode's end, with no reset()"
            )
            raise RuntimeError(f"step() was called {when}.")
        self._steps += 1
        if self._steps > self._source.most_steps:
            raise UsageError(
                f"One environment was stepped {self._steps:,} times, far past `steps`. "
                "The collector must stop by itself."
            )
        sent = {agent: self._number(actions[agent]) for agent in self.active if agent in actions}
        stamps = {agent: (agent, self._episode, self._env, self.counts[agent]) for agent in sent}
        observations, _, _, ended, infos = super().step(sent)
        # Never 0, and exact in float32.
        rewards = {agent: self._random.randrange(2**20, 2**24) / 2**24 for agent in sent}
        terminated = {agent: ended[agent] and self._terminates for agent in sent}
        truncated = {agent: ended[agent] and not self._terminates for agent in sent}
        columns = (stamps, sent, rewards, terminated, truncated)
        entries = [[column[agent] for column in columns] for agent in sent]
        log.write(self._source.folder, self._env, entries)
        return observations, rewards, terminated, truncated, infos

    def _number(self, action: Any) -> float:
        number = np.asarray(action).item()
        return float(number) if self._continuous else int(number)

    def _observe(self, agent: int, action: Any) -> np.ndarray:
        return super()._observe(agent, (self._episode, self._env))


class StampedEnv(gym.Env):
    """Agent 0 alone."""

    metadata = {"render_modes": []}

    def __init__(self, counters: StampedCounters) -> None:
        self._counters = counters
        self.observation_space = counters.observation_spaces[0]
        self.action_space = counters.action_spaces[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return self._counters.reset()[0][0], {}

    def step(self, action: Any) -> Any:
        return tuple(values[0] for values in self._counters.step({0: action}))
