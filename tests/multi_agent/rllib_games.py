"""Small RLlib games, sound and faulty."""

import numpy as np
from gymnasium import spaces
from ray.rllib.env.multi_agent_env import MultiAgentEnv


class Climbers(MultiAgentEnv):
    """Each climbs to 4 and is then done. The second sets out late, and `agents` never shrinks."""

    def __init__(self, config=None):
        super().__init__()
        self.limit = config.get("limit", 8)
        self.agents, self.possible_agents = [0, 1], [0, 1]
        self.observation_spaces = dict.fromkeys(self.agents, spaces.Box(0, 4, (1,), np.float32))
        self.action_spaces = dict.fromkeys(self.agents, spaces.Discrete(2))

    def look(self, agents):
        return {agent: np.array([self.height[agent]], np.float32) for agent in agents}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.height, self.time, self.agents = {0: 0, 1: 0}, 0, [0, 1]
        return self.look([0]), {}

    def step(self, actions):
        self.time += 1
        for agent, action in actions.items():
            self.height[agent] += int(action)
        shown = [*actions, *[1] * (self.time == 2)]
        terminateds = {agent: height == 4 for agent, height in self.height.items()}
        terminateds["__all__"] = all(terminateds.values())
        truncateds = {"__all__": self.time >= self.limit}
        rewards = {agent: float(action) for agent, action in actions.items()}
        return self.amend(self.look(shown), rewards, terminateds, truncateds, {})

    def amend(self, *result):
        return result


class PaysTheFinished(Climbers):
    def amend(self, observations, rewards, *rest):
        return observations, {0: 0.0} | rewards, *rest


class PaysByName(Climbers):
    def amend(self, observations, rewards, *rest):
        return observations, rewards | {"0": 1.0}, *rest


class LacksAll(Climbers):
    def amend(self, observations, rewards, terminateds, *rest):
        del terminateds["__all__"]
        return observations, rewards, terminateds, *rest


class NeverAll(Climbers):
    def amend(self, observations, rewards, terminateds, *rest):
        return observations, rewards, terminateds | {"__all__": False}, *rest


class AnyIsAll(Climbers):
    def amend(self, observations, rewards, terminateds, *rest):
        return observations, rewards, terminateds | {"__all__": any(terminateds.values())}, *rest


class BlindAtTheLimit(Climbers):
    def amend(self, observations, *rest):
        return {} if self.time >= self.limit else observations, *rest


class PaysOnlyClimbs(Climbers):
    def amend(self, observations, rewards, *rest):
        return observations, {agent: reward for agent, reward in rewards.items() if reward}, *rest


class BlindWithBothFlags(BlindAtTheLimit):
    def amend(self, observations, rewards, terminateds, *rest):
        over = terminateds["__all__"] or self.time >= self.limit
        return super().amend(observations, rewards, terminateds | {"__all__": over}, *rest)


class StrikesOff(Climbers):
    """The second is dropped for falling behind, and never told."""

    def amend(self, observations, rewards, terminateds, _, infos):
        if self.time > 2 and self.height[0] - self.height[1] == 2 and not terminateds[0]:
            self.agents = [0]
        flags = {agent: terminateds[agent] for agent in self.agents}
        if self.time >= self.limit:
            flags = dict.fromkeys(flags, True)
        flags["__all__"] = all(flags.values())
        shown = {agent: seen for agent, seen in observations.items() if agent in self.agents}
        return shown, rewards, flags, {}, infos
