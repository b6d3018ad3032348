"""The debug counter for several agents, as an RLlib environment."""

from typing import Any

from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rlvet.envs.debug_counter.counters import ByAgent, Counters, Results
from rlvet.envs.debug_counter.settings import Config


class MultiAgentDebugCounterEnv(MultiAgentEnv):
    """`Counters` says what each agent observes and earns."""

    def __init__(
        self,
        config: Config | Counters = None,
        *,
        num_agents: int | None = None,
        base_episode_len: int | None = None,
    ) -> None:
        super().__init__()
        self._counters = counters = Counters.of(config, num_agents, base_episode_len)
        self.possible_agents, self.agents = list(counters.roster), counters.active
        self.observation_spaces = counters.observation_spaces
        self.action_spaces = counters.action_spaces

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        super().reset(seed=seed)
        results = self._counters.reset()
        self.agents = self._counters.active
        return results

    def step(self, action_dict: ByAgent) -> Results:
        observations, rewards, terminated, truncated, infos = self._counters.step(action_dict)
        self.agents = self._counters.active
        terminated["__all__"] = not self.agents and any(terminated.values())
        truncated["__all__"] = not self.agents and not terminated["__all__"]
        return observations, rewards, terminated, truncated, infos
