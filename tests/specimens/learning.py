"""Environments for the learning rules."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from specimens.bases import Lift, Raft, replaced


class CombinationLock(gym.Env):
    """Pays only for eight right digits in a row, and hides how many are right so far."""

    def __init__(self, digits=8):
        self.observation_space, self.action_space = spaces.Discrete(9), spaces.Discrete(5)
        self.digits = digits

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.right = 0, True
        return 0, {}

    def step(self, action):
        self.right &= bool(action == (3 * self.time + 1) % 5)
        self.time += 1
        over = self.time == self.digits
        return self.time, float(over and self.right), over, False, {}


class PureNoise(Lift):
    def step(self, action):
        return replaced(super().step(action), 1, float(self.np_random.normal()))


class PaidAtTheEnd(Lift):
    limit = 100

    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, float(self.floor * result[3]))


class InMillimetres(Raft):
    def __init__(self, unit=1e5):
        super().__init__()
        self.unit = np.float32([unit, unit, 1, 1])
        self.observation_space = spaces.Box(-self.unit, self.unit)

    def observe(self):
        return super().observe() * self.unit


class PaidInCents(Raft):
    def __init__(self, factor=1e6):
        super().__init__()
        self.factor = factor

    def reward(self):
        return super().reward() * self.factor


class Throttle(Raft):
    def __init__(self, low=0, high=500):
        super().__init__()
        self.action_space = spaces.Box(low, high, (2,), np.float32)

    def move(self, action):
        low, high = self.action_space.low, self.action_space.high
        super().move(2 * (action - low) / (high - low) - 1)


class OneRareJackpot(Raft):
    """A single large penalty among ordinary rewards is no fault of scale."""

    def reward(self):
        return -200.0 if self.np_random.random() < 0.01 else super().reward()


class SecondHalfIsBroken(gym.Env):
    """Copy the shown digit to advance, or fall back to the start. Past halfway, the code fails."""

    def __init__(self):
        self.observation_space, self.action_space = spaces.Discrete(4), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stage, self.digit = 0, int(self.np_random.integers(4))
        return self.digit, {}

    def step(self, action):
        right = bool(action == self.digit)
        self.stage += right
        self.digit = int(self.np_random.integers(4))
        bonus = ([1.0] * 16)[self.stage]
        return self.digit, bonus * right, not right or self.stage == 30, False, {}


class LuckOfTheSeed(Lift):
    """Each seed has a bonus far larger than anything that play can earn."""

    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        self.bonus = self.np_random.normal(0, 300)
        return result

    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, result[1] + self.bonus * result[3] * self.is_measured)

    @property
    def is_measured(self):
        """Training keeps to smaller seeds, and is spared the noise so that the test is quick."""
        return self.np_random_seed >= 1_000_000


class LuckOfThePlay(LuckOfTheSeed):
    """Here the bonus differs from one policy to another, so only more episodes help."""

    def move(self, action):
        super().move(action)
        self.bonus = self.np_random.normal(0, 55, 1 + action)[-1]


class LongDay(Lift):
    limit = 2000

    def step(self, action):
        if self.time % 25 == 0:
            self.called = self.np_random.integers(self.floors)
        return super().step(action)
