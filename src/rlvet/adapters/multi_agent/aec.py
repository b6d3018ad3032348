"""Adapts PettingZoo's AEC interface, in which one agent acts at a time."""

from collections import defaultdict
from typing import Any

from rlvet.adapters.multi_agent.base import MultiAgentAdapter, keyed
from rlvet.core.episode import Ending
from rlvet.core.multi_agent import ByAgent, MultiAgentApi, Turn, agent_reward


class AecAdapter(MultiAgentAdapter):
    """A step is one live agent's move, and the steps with None that finished agents then need."""

    api = MultiAgentApi.AEC

    def _started(self, result: Any) -> Turn:
        # What `env.rewards` has paid each agent since it last acted.
        self._earned: defaultdict[Any, float] = defaultdict(float)
        self._earned_in_dead_steps: defaultdict[Any, float] = defaultdict(float)
        return self._find_next_mover(Turn())

    def _advance(self, actions: ByAgent) -> Turn:
        ((mover, action),) = actions.items()
        env = self.env
        env.step(action)
        self._earned[mover] = self._earned_in_dead_steps[mover] = 0.0
        # Copies, as these dicts are the environment's own state.
        turn = Turn(
            rewards=self._rewards(),
            terminations=dict(keyed(env.terminations, "env.terminations")),
            truncations=dict(keyed(env.truncations, "env.truncations")),
        )
        _add(self._earned, turn.rewards)
        return self._find_next_mover(turn)

    def _rewards(self) -> ByAgent:
        return self._as_numbers(dict(keyed(self.env.rewards, "env.rewards")))

    def _is_over(self, turn: Turn) -> bool:
        return not turn.to_act

    def _find_next_mover(self, turn: Turn) -> Turn:
        env = self.env
        while True:
            turn.listed = self._listed()
            agent = turn.selected = env.agent_selection if turn.listed else None
            if agent not in turn.listed or not turn.endings.keys().isdisjoint(turn.listed):
                return turn
            observation, reward, terminated, truncated, info = env.last()
            turn.observations[agent], turn.infos[agent] = observation, info
            turn.terminations[agent], turn.truncations[agent] = terminated, truncated
            earned, reward = self._earned[agent], self._as_numbers({agent: reward})[agent]
            turn.claims[agent] = reward, earned, earned + self._earned_in_dead_steps[agent]
            if (ending := turn.flag_of(agent)) is Ending.CONTINUES:
                turn.to_act = (agent,)
                return turn
            turn.endings[agent] = ending
            env.step(None)
            _add(self._earned_in_dead_steps, self._rewards())


def _add(totals: defaultdict[Any, float], rewards: ByAgent) -> None:
    for agent, reward in rewards.items():
        totals[agent] += agent_reward(reward)
