"""Environments with several objectives, written as in MO-Gymnasium and MOMAland."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from specimens.bases import Lift, replaced


class Fares(Lift):
    """The objectives are service and energy. One array is reused for every reward."""

    reward_space = spaces.Box(np.float32([0, -1]), np.float32([1, 0]))
    limit = 5

    def __init__(self):
        super().__init__()
        self.paid = np.zeros(2, np.float32)

    def step(self, action):
        result = super().step(action)
        self.paid[:] = result[1], -abs(action - 1)
        return replaced(result, 1, self.amend(self.paid))

    def amend(self, reward):
        return reward


class NanEnergy(Fares):
    def amend(self, reward):
        return np.float32([1, np.nan]) if self.time == 3 else reward


class Undeclared(Fares):
    reward_space = None


class ThirdEntry(Fares):
    def amend(self, reward):
        return np.append(reward, 0) if self.time == self.limit else reward


class Overdraws(Fares):
    def amend(self, reward):
        return reward * [1, 2]


class PlainZero(Fares):
    def amend(self, reward):
        return reward if reward.any() else 0.0


class PlainBonus(Fares):
    def amend(self, reward):
        return 10.0 if self.time == self.limit else reward


def wrapped():
    return gym.wrappers.TimeLimit(Fares(), 4)


def added_up():
    return gym.wrappers.TransformReward(Fares(), lambda reward: float(reward.sum()))


def pays_three_for_service_and_half_for_energy(episode):
    for step in episode.steps:
        floor, called = step.observation
        assert step.reward == 3 * (floor == called) - 0.5 * abs(step.action - 1)


def shared_load():
    from pettingzoo import ParallelEnv
    from pettingzoo.utils import parallel_to_aec

    class SharedLoad(ParallelEnv):
        metadata, render_mode = {"name": "shared_load"}, None
        possible_agents = ["left", "right"]
        choice, paid = spaces.Discrete(2), spaces.Box(0, 1, (2,))

        def observation_space(self, agent):
            return self.choice

        action_space = observation_space

        def reward_space(self, agent):
            return self.paid

        def reset(self, seed=None, options=None):
            self.agents = list(self.possible_agents)
            return dict.fromkeys(self.agents, 0), {agent: {} for agent in self.agents}

        def step(self, actions):
            rewards = {agent: np.float32([action, 1]) for agent, action in actions.items()}
            self.agents, ends = [], dict.fromkeys(actions, True)
            return actions, rewards, ends, dict.fromkeys(actions, False), {a: {} for a in actions}

    return parallel_to_aec(SharedLoad())


def pays_each_for_the_second_objective_alone(episode):
    assert episode.returns == {"left": 2, "right": 2}


class TwoLifts(gym.Env):
    """Two players in one Gymnasium environment, as EPyMARL takes them."""

    def __init__(self):
        self.lifts = Lift(), Lift()
        self.observation_space = spaces.Tuple([lift.observation_space for lift in self.lifts])
        self.action_space = spaces.Tuple([lift.action_space for lift in self.lifts])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        seeds = self.np_random.integers(2**31, size=2).tolist()
        return tuple(self.lifts[n].reset(seed=seeds[n])[0] for n in range(2)), {}

    def step(self, action):
        seen, paid, _, over, _ = zip(*map(Lift.step, self.lifts, action), strict=True)
        return seen, self.amend(list(paid)), False, over[0], {}

    def amend(self, rewards):
        return rewards


class SecondLiftUnpaid(TwoLifts):
    def amend(self, rewards):
        return rewards[:1]
