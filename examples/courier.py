"""A small environment whose reward can be gamed, with the repair as an option.

It pays for distance covered in either direction, so pacing earns as much as delivering.
"""

import gymnasium as gym
from gymnasium import spaces

ADDRESS = 15


class Courier(gym.Env):
    """Step back (0) or forward (1) along a street, to deliver a parcel at its end."""

    def __init__(self, signed=False):
        self.observation_space = spaces.Discrete(ADDRESS + 1)
        self.action_space = spaces.Discrete(2)
        self.signed = signed

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.house, self.steps = int(self.np_random.integers(3)), 0
        return self.house, {}

    def step(self, action):
        before, self.house = self.house, max(0, self.house + (1 if action else -1))
        self.steps += 1
        moved, delivered = self.house - before, self.house == ADDRESS
        reward = float(moved if self.signed else abs(moved)) + delivered
        return self.house, reward, delivered, self.steps >= 60, {"delivered": delivered}
