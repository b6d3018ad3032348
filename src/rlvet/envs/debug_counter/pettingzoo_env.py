"""The debug counter for several agents, as a PettingZoo Parallel environment."""

from typing import Any

from gymnasium import Space
from pettingzoo import ParallelEnv

from rlvet.envs.debug_counter.counters import ByAgent, Counters, Results
from rlvet.envs.debug_counter.settings import Config


class ParallelDebugCounterEnv(ParallelEnv):
    """`Counters` says what each agent observes and earns."""

    metadata = {"name": "debug_counter_v0", "render_modes": []}
    render_mode = None

    def __init__(
        self,
        config: Config | Counters = None,
        *,
        num_agents: int | None = None,
        base_episode_len: int | None = None,
    ) -> None:
        self._counters = counters = Counters.of(config, num_agents, base_episode_len)
        self.possible_agents, self.agents = list(counters.roster), counters.active

    def observation_space(self, agent: int) -> Space:
        return self._counters.observation_spaces[agent]

    def action_space(self, agent: int) -> Space:
        return self._counters.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        results = self._counters.reset()
        self.agents = self._counters.active
        return results

    def step(self, actions: ByAgent) -> Results:
        results = self._counters.step(actions)
        self.agents = self._counters.active
        return results
