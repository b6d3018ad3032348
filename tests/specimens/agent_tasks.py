"""Tiny environments whose best policies and values are known."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class CueAndDelay(gym.Env):
    """Shows one of two cues, then nothing. After the delay, naming the cue pays 1.

    A policy with memory earns 1. Without it, every policy earns 1/2 on average.
    """

    def __init__(self, delay, discrete=False):
        self.delay, self.discrete = delay, discrete
        self.observation_space = spaces.Discrete(4) if discrete else spaces.Box(-1, 1, (2,))
        self.action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.time = int(self.np_random.integers(2)), 0
        return self.observe(), {}

    def step(self, action):
        asked = self.time == self.delay
        self.time += 1
        return self.observe(), float(asked and action == self.cue), asked, False, {}

    def observe(self):
        first, asking = self.time == 0, self.time == self.delay
        if self.discrete:
            return self.cue if first else 2 + asking
        return np.array([first * (2 * self.cue - 1), asking], np.float32)


class Scripted:
    """Not a `gym.Env`: takes its observations, rewards and masks from functions, and keeps a log.

    `observe` and `mask` get the number of steps so far, and `reward` gets that and the action.
    """

    def __init__(
        self,
        observation_space=None,
        action_space=None,
        *,
        observe=lambda step: 0,
        reward=lambda step, action: 0.0,
        mask=None,
        length=1,
        terminates=True,
    ):
        self.observation_space = (
            spaces.Discrete(1) if observation_space is None else observation_space
        )
        self.action_space = spaces.Discrete(2) if action_space is None else action_space
        self.observe, self.reward, self.mask = observe, reward, mask
        self.length, self.terminates = length, terminates
        self.actions, self.seeds = [], []

    def reset(self, *, seed):
        self.seeds.append(seed)
        self.time = 0
        return self.observe(len(self.actions)), self.info()

    def step(self, action):
        reward = self.reward(len(self.actions), action)
        self.actions.append(action)
        self.time += 1
        over = self.time == self.length
        ending = (over and self.terminates, over and not self.terminates)
        return self.observe(len(self.actions)), reward, *ending, self.info()

    def info(self):
        return {} if self.mask is None else {"action_mask": self.mask(len(self.actions))}


def mean_return(env, actor, episodes):
    total = 0.0
    for episode in range(episodes):
        observation, _ = env.reset(seed=1_000_000 + episode)
        actor.reset()
        over = False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(actor.act(observation))
            total += reward
            over = terminated or truncated
    return total / episodes
