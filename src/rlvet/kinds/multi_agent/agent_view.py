"""Shows one agent's part in a game as an environment of its own, for single-agent experiments.

Every step goes through the joint session, so it is recorded, watched and counted as usual.
"""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Space

from rlvet.adapters.base import Adapter, MalformedReturn, StepResult
from rlvet.core.episode import Ending
from rlvet.core.multi_agent import MultiAgentEpisode, Turn, agent_reward
from rlvet.core.reproducer import Script
from rlvet.kinds.multi_agent.session import MultiAgentSession
from rlvet.kinds.registry import handler_for
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.sampling import draw
from rlvet.rollout.session import Session

_OTHER_ACTIONS = 256
_LONGEST_WAIT = 200  # The others' steps between two of this agent's.


class AgentViewAdapter(Adapter):
    """A step lasts until the agent is next to act. The others play noise that the seed decides.

    With `sees_all_agents`, the observation is everything that anyone was shown or paid on the way.
    """

    has_other_agents = True

    def __init__(self, context: RuleContext, agent: Any, *, sees_all_agents: bool) -> None:
        joint = context.session
        assert isinstance(joint, MultiAgentSession)
        super().__init__(joint.adapter.env)
        self._joint, self._agent, self._sees_all_agents = joint, agent, sees_all_agents
        self.action_space = joint.adapter.action_space[agent]
        self.observation_space = (
            Space() if sees_all_agents else joint.adapter.observation_space[agent]
        )
        self.read_mask = lambda observation, info: (joint.episode.masks[-1] or {}).get(agent)
        self.joint_steps: list[int] = []  # The joint step number at each of the agent's own.
        self._other_actions = draw(context.action_space, np.random.default_rng(0), _OTHER_ACTIONS)
        self._random, self._horizon = random.Random(0), context.horizon(2**31)

    def vary_other_agents(self, variation: int) -> None:
        """Have the others do something else from here on."""
        self._random.seed(f"{self._joint.episode.seed} {self._joint.episode.length} {variation}")

    def reset(self, seed: int | None) -> tuple[Any, Any]:
        episode = self._joint.reset(seed)
        self._random.seed(seed or 0)
        self.joint_steps = []
        observation, _, terminated, truncated, info = self._wait(episode, 0)
        if terminated or truncated:
            raise MalformedReturn("The agent got no turn.")
        return observation, info

    def step(self, action: Any) -> StepResult:
        joint = {**self._random.choice(self._other_actions), self._agent: action}
        # The session that drives this view applies the mask, unless it is testing the mask.
        self._joint.step(joint, unmasked=(self._agent,))
        return self._wait(self._joint.episode, self._joint.episode.length)

    def _wait(self, episode: MultiAgentEpisode, start: int) -> StepResult:
        agent, last = self._agent, min(self._horizon, start + _LONGEST_WAIT)
        while not episode.fault and episode.ending is Ending.CONTINUES and episode.length < last:
            if agent in episode.turns[-1].to_act or agent in episode.turns[-1].endings:
                break
            self._joint.step(self._random.choice(self._other_actions))
        if episode.fault:
            raise MalformedReturn(episode.fault.message)
        self.joint_steps.append(episode.length)
        turns, turn = episode.turns[start:], episode.turns[-1]
        goes_on = agent in turn.to_act and episode.ending is Ending.CONTINUES
        terminated = turn.endings.get(agent) is Ending.TERMINATED
        truncated = not terminated and not (goes_on and episode.length < self._horizon)
        reward = sum(agent_reward(each.rewards.get(agent, 0.0)) for each in turns)
        observation = (
            self._overview(turns) if self._sees_all_agents else self._joint.returned[0][agent]
        )
        return observation, reward, terminated, truncated, {}

    def _overview(self, turns: list[Turn]) -> list[Any]:
        return [
            (turn.observations, {a: r for a, r in turn.rewards.items() if a != self._agent})
            for turn in turns
        ]


class AgentView(RuleContext):
    """The context as one agent has it. Its budget is counted in the joint steps."""

    def __init__(
        self, context: RuleContext, agent: Any, steps: int, *, sees_all_agents: bool = False
    ) -> None:
        super().__init__(context.target, context.crash_log, context._new_process)
        self._context = context
        self._adapter = AgentViewAdapter(context, agent, sees_all_agents=sees_all_agents)
        traits = replace(
            context.traits,
            kind=self._adapter.kind,
            agent_count=1,
            no_op_action=handler_for(self._adapter.kind).no_op_action(self._adapter.action_space),
            avoided_actions=(),
            rebuilds=False,  # The instance belongs to the joint context.
        )
        self.begin(traits, context.seed, steps, context.budget.seconds_left)
        # The joint session logs each step and watches the clock, so this one does neither.
        self._session = Session(self._adapter, CrashLog())

    def as_joint_script(self, script: Script) -> tuple[Script, Callable[[int], int]]:
        """Return the joint script, and what turns an own step's number into the joint one."""
        self.play(script)
        joint, steps = self._context.session, self._adapter.joint_steps or [0]
        return joint.script(joint.episode), lambda step: steps[min(step, len(steps) - 1)]
