"""Environments whose numbers are off by rounding, and some that only look so."""

import os

import numpy as np
from gymnasium import spaces

from specimens.bases import Raft, replaced


def jitter(values):
    """Move each float to a neighbour, as another order of summing would."""
    signs = np.random.default_rng(list(os.urandom(4))).choice((-2, 2), np.shape(values))
    return np.nextafter(values, signs.astype(values.dtype))


class SinglePrecisionNoise(Raft):
    def move(self, action):
        super().move(action)
        self.place = np.clip(jitter(np.float32(self.place)), -1, 1)


class NoisyDepthImage(Raft):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(-9, 9, (80, 80), np.float32)

    def observe(self):
        image = np.full((80, 80), 0.5, np.float32)
        image[tuple((39 * (self.place + 1)).astype(int))] = 1
        return jitter(image)


class DepthImageWithAnUnseededDot(NoisyDepthImage):
    def observe(self):
        image = np.full((80, 80), 0.5, np.float32)
        image[0, os.urandom(1)[0] % 80] = 1
        return image


class Chaotic(SinglePrecisionNoise):
    def move(self, action):
        super().move(action)
        self.place = 1 - 1.99 * self.place**2


class TinyAndUnseeded(Raft):
    def observe(self):
        return 1e-7 * (super().observe() + np.float32(np.random.default_rng().random()))

    def step(self, action):
        return replaced(super().step(action), 1, 0.0)


class DriftsOffTheChart(Raft):
    def observe(self):
        return np.float32([self.time / 10, 0, 0, 0])
