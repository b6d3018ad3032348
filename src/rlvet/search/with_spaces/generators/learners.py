"""Trains a reference agent, as a user would, and offers what it learns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet import agents
from rlvet.core.budget import OutOfBudget
from rlvet.search.with_spaces.objectives import Objective
from rlvet.search.with_spaces.policies import ActorPolicy
from rlvet.search.with_spaces.race import SpaceRace

METHOD = "a reference agent"
AGENTS = ("tabular_q_learning", "actor_critic_mlp")
SHARE_OF_BUDGET = 0.02
# With fewer steps an agent learns too little to repay starting Numba.
FEWEST_STEPS = 20_000


class ObjectiveEnv:
    """The search's environment, with the objective as its reward."""

    def __init__(self, race: SpaceRace, objective: Objective) -> None:
        self._race, self._player, self._env = race, race.player, race.player.env
        self.observation_space = self._env.observation_space
        self.action_space = self._env.action_space
        self._for_goal, self._length = objective.for_goal, 0
        goals = [candidate.goal for candidate in race.finishers]
        self._lowest_goal, self._goal_range = min(goals), max(goals) - min(goals) or 1.0

    def action_masks(self) -> np.ndarray | None:
        return self._env.mask()

    def reset(self, *, seed: int) -> tuple[Any, dict[str, Any]]:
        self._length = 0
        while True:
            self._check_budget()
            self._player.count_reset()
            # Not the agent's own seed, which might be one that is kept for confirmation.
            observation, _ = self._env.reset(seed=self._race.new_seed())
            if not self._env.spoiled:
                return observation, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._check_budget()
        observation, reward, terminated, truncated, _ = self._env.step(action)
        self._player.count_steps(1)
        self._length += 1
        truncated = truncated or self._length >= self._player.horizon
        if self._env.spoiled:
            reward = 0.0
        elif self._for_goal:
            goal = self._env.goal() if terminated or truncated else self._lowest_goal
            reward = (goal - self._lowest_goal) / self._goal_range
        return observation, reward, terminated, truncated, {}

    def _check_budget(self) -> None:
        self._player.check_time()
        if self._player.budget.steps_left <= 0:
            raise OutOfBudget(self._player.budget)


def learn(race: SpaceRace, objective: Objective) -> Iterator[None]:
    """One agent, trained once: its actor is a live view, and a candidate must not change."""
    player = race.player
    steps = int(SHARE_OF_BUDGET * player.budget.steps)
    if objective.side or steps < FEWEST_STEPS:
        return
    env = ObjectiveEnv(race, objective)
    gamma = player.gamma if player.gamma < 1 and not objective.for_goal else None
    for name in AGENTS:
        try:
            agent = agents.make(name, env, seed=race.new_seed(), gamma=gamma)
        except agents.UnsupportedSpace:
            continue
        agent.learn(env, steps)
        race.offer(ActorPolicy(agent.actor("evaluation"), f"a trained {name} agent"), METHOD)
        yield
        return
