"""The debug counter for several agents, apart from any framework."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.envs.debug_counter.settings import Config, setting

ByAgent = dict[Any, Any]
Results = tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]


class Counters:
    """Agent k sends [episode id, env id] and observes [k, episode id, env id, its own count].

    Known answer: the step that brings an agent's count to c pays it c mod 3, and agent k is
    truncated on its step `base_episode_len` + k + 1. Nothing terminates.
    """

    def __init__(self, num_agents: int, base_episode_len: int) -> None:
        self.base_episode_len = base_episode_len
        self.counts = [0] * num_agents
        self.roster = list(range(num_agents))
        self.observation_spaces = {agent: _unbounded(4) for agent in self.roster}
        self.action_spaces = {agent: _unbounded(2) for agent in self.roster}

    @staticmethod
    def of(
        config: "Config | Counters", num_agents: int | None, base_episode_len: int | None
    ) -> "Counters":
        if isinstance(config, Counters):
            return config
        return Counters(
            setting(config, "num_agents", num_agents, default=None, least=1),
            setting(config, "base_episode_len", base_episode_len, default=103, least=0),
        )

    @property
    def active(self) -> list[int]:
        return [agent for agent in self.roster if not self._is_truncated(agent)]

    def reset(self) -> tuple[ByAgent, ByAgent]:
        self.counts = [0] * len(self.roster)
        observations = {agent: self._observe(agent, (0, 0)) for agent in self.roster}
        return observations, {agent: {} for agent in self.roster}

    def step(self, actions: Mapping[int, Any]) -> Results:
        """Only the agents that act move on, and only they appear in the results."""
        for agent in actions:
            self.counts[agent] += 1
        return (
            {agent: self._observe(agent, action) for agent, action in actions.items()},
            {agent: float(self.counts[agent] % 3) for agent in actions},
            dict.fromkeys(actions, False),
            {agent: self._is_truncated(agent) for agent in actions},
            {agent: {} for agent in actions},
        )

    def _is_truncated(self, agent: int) -> bool:
        return bool(self.counts[agent] > self.base_episode_len + agent)

    def _observe(self, agent: int, action: Any) -> np.ndarray:
        return np.array([agent, action[0], action[1], self.counts[agent]], np.float32)


def _unbounded(size: int) -> spaces.Space:
    return spaces.Box(-np.inf, np.inf, (size,), np.float32)
