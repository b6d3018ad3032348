"""The debug counter for one agent."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rlvet.envs.debug_counter.settings import Config, setting

EPISODE_LENGTH = 15
_LAST_EXACT = 2**24  # float32 holds every whole number up to here.


class DebugCounterEnv(gym.Env):
    """Counts up from `start_at_t`, whatever the action, and truncates after 15 steps.

    Known answer: a step that brings the count to i observes [i] and pays i mod 3, so every
    episode returns 15.
    """

    metadata = {"render_modes": []}

    def __init__(self, config: Config = None, *, start_at_t: int | None = None) -> None:
        start = setting(config, "start_at_t", start_at_t, default=0, least=-_LAST_EXACT)
        self._start = self._count = start
        low, high = min(0, start), max(100, start + EPISODE_LENGTH)
        self.observation_space = spaces.Box(low, high, (1,), np.float32)
        self.action_space = spaces.Discrete(2)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._count = self._start
        return self._observe(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._count += 1
        truncated = self._count >= self._start + EPISODE_LENGTH
        return self._observe(), float(self._count % 3), False, truncated, {}

    def _observe(self) -> np.ndarray:
        return np.array([self._count], np.float32)
