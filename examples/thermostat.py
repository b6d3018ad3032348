"""A small environment with two faults that a few random steps do not show.

The temperature can leave its declared range, and reset() forgets the heat left in the radiator.
"""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Thermostat(gym.Env):
    """Switch a heater off (0) or on (1) to keep a room at 21 degrees."""

    def __init__(self):
        self.observation_space = spaces.Box(0, 30, (1,), np.float32)
        self.action_space = spaces.Discrete(2)
        self.radiator = 0.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.temperature = self.np_random.uniform(14, 18)
        self.minutes = 0
        return np.float32([self.temperature]), {}

    def step(self, action):
        self.radiator += 0.3 * (action - self.radiator)
        self.temperature += 1.1 * self.radiator - 0.05 * (self.temperature - 10)
        self.minutes += 1
        reward = -abs(self.temperature - 21)
        return np.float32([self.temperature]), reward, False, self.minutes >= 120, {}
