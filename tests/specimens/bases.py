"""Two sound environments, which the specimens each change in one way."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Raft(gym.Env):
    """Paddle a raft on a pond towards a buoy."""

    limit = 40

    def __init__(self):
        self.observation_space = spaces.Box(-1, 1, (4,), np.float32)
        self.action_space = spaces.Box(-1, 1, (2,), np.float32)

    def observe(self):
        return np.concatenate([self.place, self.buoy]).astype(np.float32)

    def reward(self):
        return -float(np.linalg.norm(self.place - self.buoy))

    def move(self, action):
        self.place = np.clip(self.place + 0.1 * action, -1, 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.buoy = self.np_random.uniform(-0.5, 0.5, (2, 2))
        self.time = 0
        return self.observe(), {}

    def step(self, action):
        self.move(action)
        self.time += 1
        return self.observe(), self.reward(), False, self.time >= self.limit, {}


class Lift(gym.Env):
    """Take a lift down (0) or up (2), or wait (1). Each step at the called floor pays 1."""

    floors, limit = 12, 30

    def __init__(self):
        self.observation_space = spaces.MultiDiscrete([self.floors, self.floors])
        self.action_space = spaces.Discrete(3)

    def observe(self):
        return np.array([self.floor, self.called])

    def info(self):
        return {}

    def move(self, action):
        self.floor = min(max(self.floor + int(action) - 1, 0), self.floors - 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.floor, self.called = self.np_random.integers(0, 3), self.np_random.integers(0, 6)
        self.time = 0
        return self.observe(), self.info()

    def step(self, action):
        self.move(action)
        self.time += 1
        reward = float(self.floor == self.called)
        return self.observe(), reward, False, self.time >= self.limit, self.info()


def replaced(result, index, value):
    return (*result[:index], value, *result[index + 1 :])
