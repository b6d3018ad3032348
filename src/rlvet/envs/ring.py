"""A ring of five states that costs almost nothing to step, for timing agents."""

from typing import Any

import gymnasium as gym
from gymnasium import spaces

STATES = 5


class RingEnv(gym.Env):
    """Action 1 moves one state up and action 0 one state down, modulo five, from state 0.

    Known answer: the reward is always 0 and no episode ends, so every policy is optimal and
    every value is 0.
    """

    metadata = {"render_modes": []}
    reward_range = (0.0, 0.0)
    discount_factor = 0.99

    def __init__(self) -> None:
        self.observation_space = spaces.Discrete(STATES)
        self.action_space = spaces.Discrete(2)
        self._state = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = 0
        return self._state, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self._state = (self._state + (1 if action else -1)) % STATES
        return self._state, 0.0, False, False, {}
