"""A reward that can be gamed, and the ways of naming its goal."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Courier(gym.Env):
    """Carry a parcel eight streets to the right. Each of the first four pays, again and again.

    Mended, every street pays, going back costs as much, and there is a tip at the end.
    """

    def __init__(self, mended=False, key="delivered", pothole=None, streets=8, tip=10):
        self.observation_space = spaces.Discrete(streets + 1)
        self.action_space = spaces.Discrete(2)
        self.streets, self.tip = streets, tip
        self.mended, self.key, self.pothole = mended, key, pothole

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.street = self.time = 0
        return 0, {}

    def step(self, action):
        before, self.street = self.street, max(0, self.street + 2 * int(action) - 1)
        self.time += 1
        gain, arrived = self.street - before, self.street == self.streets
        reward = float(
            gain + self.tip * arrived if self.mended else max(0, gain) * (self.street < 5)
        )
        if self.street == 3 and self.time == 9 and self.pothole:
            reward = 1 / 0 if self.pothole == "raises" else float("nan")
        info = {self.key: arrived, "weather": "dry", "fuel": 1.0}
        return self.street, reward, arrived, self.time >= self.streets + 32, info


def delivered(episode):
    return episode.env.street == 8


def delivered_said_only_at_the_end(episode):
    assert episode.ending.name != "CONTINUES"
    return episode.steps[-1].observation == 8


def broken(episode):
    return episode.infos[-1]["miles"]


class WiderCourier(Courier):
    """The same task, with each observation given twice."""

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Tuple([self.observation_space] * 2)

    def reset(self, **options):
        observation, info = super().reset(**options)
        return (observation, observation), info

    def step(self, action):
        observation, *rest = super().step(action)
        return (observation, observation), *rest


class Turnstile(gym.Env):
    """Find the hidden key among five (0 to 4), which pays 1, and then open the gate three times.

    Unless it is mended, resting (5) is paid whatever the last step was.
    """

    observation_space, action_space = spaces.MultiDiscrete([2, 4]), spaces.Discrete(7)

    def __init__(self, mended=False):
        self.mended = mended

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.key, self.has_key, self.turns, self.time, self.pay = (
            self.np_random.integers(5),
            0,
            0,
            0,
            0.0,
        )
        return np.array([0, 0]), {}

    def step(self, action):
        self.time += 1
        if action != 5 or self.mended:
            is_found = bool(action == self.key and not self.has_key)
            self.has_key |= is_found
            self.turns += int(action == 6 and self.has_key)
            self.pay = is_found + 4.0 * (self.turns == 3) - 0.1
        return np.array([self.has_key, self.turns]), self.pay, self.turns == 3, self.time >= 60, {}
