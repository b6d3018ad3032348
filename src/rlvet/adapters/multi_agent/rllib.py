"""Adapts RLlib's `MultiAgentEnv`, in which the agents that were just observed act next."""

from typing import Any

from rlvet.adapters.multi_agent.base import MultiAgentAdapter, read_reset, read_step
from rlvet.core.episode import Ending
from rlvet.core.multi_agent import ALL, ByAgent, MultiAgentApi, Turn


class RllibAdapter(MultiAgentAdapter):
    api = MultiAgentApi.RLLIB
    trainer_needs_dict_info = False  # RLlib only stores it.

    @property
    def _agent_list_owner(self) -> Any:
        return self.inner  # Gymnasium's wrappers do not pass attributes on.

    def ask_for_space(self, role: str, agent: Any) -> Any:
        return getattr(self.inner, f"get_{role}_space")(agent)

    def _listed(self) -> tuple[Any, ...]:
        return tuple(self.inner.agents or ())

    def _started(self, result: Any) -> Turn:
        self._seen: dict[Any, None] = {}  # In order, so that reports do not depend on hashing.
        return self._with_actors(read_reset(result))

    def _advance(self, actions: ByAgent) -> Turn:
        turn = read_step(self.env.step(actions))
        everyones = turn.flag_of(ALL)
        for agent in self._seen:
            own = turn.flag_of(agent)
            ending = everyones if own is Ending.CONTINUES else own
            if ending is not Ending.CONTINUES and agent not in self._finished:
                turn.endings[agent] = ending
        return self._with_actors(turn)

    def _with_actors(self, turn: Turn) -> Turn:
        turn.listed = self._listed()
        if turn.flag_of(ALL) is Ending.CONTINUES:
            observed = (agent for agent in turn.observations if agent != ALL)
            turn.to_act = tuple(a for a in observed if turn.flag_of(a) is Ending.CONTINUES)
            self._seen.update(dict.fromkeys(turn.to_act))
        return turn

    def _is_over(self, turn: Turn) -> bool:
        """A step on which nobody acts is allowed, while someone is live or yet to start."""
        cannot_act = None in self.off_roster_spaces.values()
        all_done = bool(self._seen) and self._finished.issuperset(self._seen)
        return turn.flag_of(ALL) is not Ending.CONTINUES or all_done or cannot_act
