"""Trains a reference agent, as a user would, and enters what it learns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet import agents
from rlvet.search.objectives import Objective
from rlvet.search.player import OutOfSteps
from rlvet.search.policies import Borrowed
from rlvet.search.pool import Pool

METHOD = "a reference agent"
AGENTS = ("tabular_q_learning", "actor_critic_mlp")
SHARE_OF_BUDGET = 0.02
# With fewer steps an agent learns too little to repay starting Numba.
FEWEST_STEPS = 20_000


class Classroom:
    """The arena as an environment whose reward is the objective."""

    def __init__(self, pool: Pool, objective: Objective) -> None:
        self._pool, self._player, self._arena = pool, pool.player, pool.player.arena
        self.observation_space = self._arena.observation_space
        self.action_space = self._arena.action_space
        self._for_goal, self._length = objective.for_goal, 0
        goals = [candidate.goal for candidate in pool.finishers]
        self._lowest_goal, self._goal_range = min(goals), max(goals) - min(goals) or 1.0

    def action_masks(self) -> np.ndarray | None:
        return self._arena.mask()

    def reset(self, *, seed: int) -> tuple[Any, dict[str, Any]]:
        self._length = 0
        while True:
            self._check_budget()
            self._player.episodes += 1
            # Not the agent's own seed, which might be one that is kept for confirmation.
            observation, _ = self._arena.reset(seed=self._pool.new_seed())
            if not self._arena.spoiled:
                return observation, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._check_budget()
        observation, reward, terminated, truncated, _ = self._arena.step(action)
        self._player.steps += 1
        self._length += 1
        truncated = truncated or self._length >= self._player.horizon
        if self._arena.spoiled:
            reward = 0.0
        elif self._for_goal:
            goal = self._arena.goal() if terminated or truncated else self._lowest_goal
            reward = (goal - self._lowest_goal) / self._goal_range
        return observation, reward, terminated, truncated, {}

    def _check_budget(self) -> None:
        self._player.check_time()
        if self._player.spent >= self._player.ceiling:
            raise OutOfSteps


def learn(pool: Pool, objective: Objective) -> Iterator[None]:
    """One agent, trained once: its actor is a live view, and an entry must not change."""
    player = pool.player
    steps = int(SHARE_OF_BUDGET * player.budget)
    if objective.side or steps < FEWEST_STEPS:
        return
    classroom = Classroom(pool, objective)
    gamma = player.gamma if player.gamma < 1 and not objective.for_goal else None
    for name in AGENTS:
        try:
            agent = agents.make(name, classroom, seed=pool.new_seed(), gamma=gamma)
        except agents.UnsupportedSpace:
            continue
        agent.learn(classroom, steps)
        pool.offer(Borrowed(agent.actor("evaluation"), f"a trained {name} agent"), METHOD)
        yield
        return
