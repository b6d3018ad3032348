"""The search's `Arena` over a plain Gymnasium environment."""

import math

import numpy as np


class GymArena:
    def __init__(self, env, goal=None, *, cheap=True, repeatable=True, warp=lambda goal: goal):
        self.env, self._goal, self._warp = env, goal, warp
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.time_limit = env.spec.max_episode_steps if env.spec else None
        self.repeatable, self.has_goal, self.goal_is_cheap = repeatable, goal is not None, cheap
        self.spoiled = self.has_cut_an_episode = self.guesses_weights = False
        self.steps, self.deadline, self.seeds = 0, math.inf, set()

    @property
    def out_of_time(self):
        return self.steps >= self.deadline

    must_conclude = out_of_time

    def reset(self, *, seed):
        self.spoiled = False
        self.seeds.add(seed)
        observation, self.info = self.env.reset(seed=seed if self.repeatable else None)
        return observation, self.info

    def step(self, action):
        self.steps += 1
        observation, reward, terminated, truncated, self.info = self.env.step(action)
        self.spoiled = not math.isfinite(reward)
        return observation, float(reward), terminated, truncated or self.spoiled, self.info

    def mask(self):
        mask = self.info.get("action_mask")
        return None if mask is None else np.asarray(mask, bool)

    def goal(self):
        return self._warp(float(self.info.get(self._goal, math.nan)))
