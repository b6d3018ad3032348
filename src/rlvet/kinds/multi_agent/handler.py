"""Recognises an environment with several agents, and takes its joint results apart by agent."""

from dataclasses import replace
from typing import Any

from gymnasium import Space, spaces

from rlvet.adapters import multi_agent
from rlvet.adapters.base import Adapter
from rlvet.adapters.factory import BareEnv
from rlvet.adapters.multi_agent.base import MultiAgentAdapter
from rlvet.core.episode import Episode
from rlvet.core.multi_agent import Turn, as_joint, by_agent
from rlvet.core.target import Target
from rlvet.core.wording import show
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.kinds.multi_agent.cooperation import why_not_cooperative
from rlvet.kinds.multi_agent.session import MultiAgentSession
from rlvet.kinds.multi_agent.step_format import TurnFormat
from rlvet.kinds.single_agent.handler import SingleAgentHandler
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import Difference, difference, gravest
from rlvet.rollout.sampling import no_op
from rlvet.rollout.user_policy import UserPolicy


class MultiAgentHandler(SingleAgentHandler):
    """The joint environment is sampled, measured and asked for its goal as one agent's is."""

    session_class = MultiAgentSession
    batch_class = MultiAgentBatch
    step_format = TurnFormat()
    step_overhead_bytes = 2000
    cooperation_test = staticmethod(why_not_cooperative)

    def adapter_for(self, bare: BareEnv, target: Target) -> Adapter | None:
        adapter = multi_agent.adapter_for(bare.env, target.reset_kwargs)
        return adapter.prepared(target.reward_weights) if adapter else None

    def policy_action(self, policy: UserPolicy, context: RuleContext, observation: Any) -> Any:
        """Each agent that is to act is asked apart."""
        adapter = context.adapter
        assert isinstance(adapter, MultiAgentAdapter)
        joint = no_op(adapter.action_space)
        for agent in filter(joint.__contains__, adapter.turn.to_act):
            chosen = policy.ask_for(agent, observation[agent])
            joint[agent] = policy.as_member(chosen, adapter.action_space[agent])
        return joint

    def model_spaces(self, adapter: Adapter) -> tuple[Space, Space]:
        """One model serves every agent."""
        assert isinstance(adapter, MultiAgentAdapter)
        first = adapter.roster[0]
        return adapter.observation_space[first], adapter.action_space[first]

    def step_difference(self, first: Episode, second: Episode, step: int) -> Difference | None:
        found = _turn_difference(as_joint(first).turns[step], as_joint(second).turns[step])
        return found and replace(found, step=step)

    def observation_rows(self, space: Space, episodes: list[Episode]) -> tuple[Space, list[Any]]:
        """An agent with fewer observations repeats them, which leaves their range as it is."""
        assert isinstance(space, spaces.Dict)
        seen = {
            agent: [observation for episode in own for observation in episode.observations]
            for agent, own in by_agent(episodes).items()
            if agent in space.spaces
        }
        longest = max(map(len, seen.values()), default=0)
        rows = [
            {agent: own[row % len(own)] for agent, own in seen.items()} for row in range(longest)
        ]
        return spaces.Dict([(agent, space[agent]) for agent in seen]), rows


def _turn_difference(first: Turn, second: Turn) -> Difference | None:
    if set(first.to_act) != set(second.to_act):
        return Difference(
            "the list of agents to act", show([*first.to_act]), show([*second.to_act])
        )
    columns = ("observations", "rewards", "terminations", "truncations")
    found = (difference(getattr(first, name), getattr(second, name), name) for name in columns)
    return gravest(*found)


HANDLER = MultiAgentHandler()
