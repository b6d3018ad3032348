"""Adapts PettingZoo's Parallel interface, in which every agent in `env.agents` acts at once."""

from typing import Any

from rlvet.adapters.multi_agent.base import MultiAgentAdapter, read_reset, read_step
from rlvet.core.episode import Ending
from rlvet.core.multi_agent import ByAgent, MultiAgentApi, Turn


class ParallelAdapter(MultiAgentAdapter):
    api = MultiAgentApi.PARALLEL

    def _started(self, result: Any) -> Turn:
        turn = read_reset(result)
        turn.listed = turn.to_act = self._listed()
        return turn

    def _advance(self, actions: ByAgent) -> Turn:
        turn = read_step(self.env.step(actions))
        # As in the usual loop, a finished agent that is still listed is still given an action.
        turn.listed = turn.to_act = self._listed()
        for agent in (*self.turn.listed, *turn.listed):
            ending = turn.flag_of(agent)
            if ending is not Ending.CONTINUES and agent not in self._finished:
                turn.endings[agent] = ending
        return turn
