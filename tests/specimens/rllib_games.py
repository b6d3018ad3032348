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


class OneSpaceForAll(Climbers):
    def __init__(self, config=None):
        super().__init__(config)
        self.action_spaces, self.action_space = None, spaces.Discrete(2)


class SpacesInADict(Climbers):
    def __init__(self, config=None):
        super().__init__(config)
        self.action_spaces, self.action_space = None, spaces.Dict(self.action_spaces)


class CountsAsFlags(Climbers):
    first_step = 1

    def amend(self, observations, rewards, terminateds, *rest):
        if self.time >= self.first_step:
            terminateds = {agent: int(flag) for agent, flag in terminateds.items()}
        return observations, rewards, terminateds, *rest


class CountsAsFlagsLater(CountsAsFlags):
    first_step = 2


class PaysByNameLater(Climbers):
    def amend(self, observations, rewards, *rest):
        return observations, rewards | ({"0": 1.0} if self.time > 1 else {}), *rest


class PaysNoneLater(Climbers):
    def amend(self, observations, rewards, *rest):
        if self.time > 1:
            rewards = {agent: reward or None for agent, reward in rewards.items()}
        return observations, rewards, *rest


class TextInfoLater(Climbers):
    def amend(self, observations, *rest):
        infos = dict.fromkeys(observations, "climbing") if self.time > 1 else {}
        return observations, *rest[:-1], infos


class BlindAtTheTop(Climbers):
    def amend(self, observations, rewards, terminateds, *rest):
        shown = {a: seen for a, seen in observations.items() if not terminateds[a]}
        return observations if self.time >= self.limit else shown, rewards, terminateds, *rest


class BlindWithOwnFlags(BlindAtTheLimit):
    def amend(self, observations, rewards, terminateds, truncateds, infos):
        if self.time >= self.limit:
            terminateds = dict.fromkeys(terminateds, True)
        return super().amend(observations, rewards, terminateds, truncateds, infos)


class FallsAtOnce(Climbers):
    """A wrong first move ends the game, and empties `agents`."""

    def amend(self, observations, rewards, terminateds, *rest):
        if self.time == 1 and not self.height[0]:
            self.agents, terminateds = [], {0: True, "__all__": True}
        return observations, rewards, terminateds, *rest


class NeedsNoOptions(Climbers):
    def reset(self, *, seed=None, options=None):
        self.limit = self.limit if options is None else options["limit"]
        return super().reset(seed=seed)


class SecondIsNotPossible(Climbers):
    def __init__(self, config=None):
        super().__init__(config)
        self.possible_agents = [0]


class SecondHasNoSpaces(Climbers):
    def __init__(self, config=None):
        super().__init__(config)
        del self.action_spaces[1], self.observation_spaces[1]


class StartsWithNobody(Climbers):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return {}, {}

    def amend(self, observations, *rest):
        return self.look([0]) if self.time == 1 else observations, *rest


class InfoAfterTheEnd(Climbers):
    def amend(self, *result):
        return *result[:-1], {0: {"height": self.height[0]}}


class EmptyInfoAfterTheEnd(Climbers):
    def amend(self, *result):
        return *result[:-1], {0: {}}


class NeverAllAndNoLimit(Climbers):
    def amend(self, observations, rewards, terminateds, *rest):
        return observations, rewards, terminateds | {"__all__": False}, {}, {}


class NeverAllAndNeedsAnAction(NeverAllAndNoLimit):
    def step(self, actions):
        self.best = max(actions.values())
        return super().step(actions)


class RaisesOnAMaskedMove(Climbers):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], {0: {"action_mask": np.int8([1, 0])}}

    def step(self, actions):
        if self.time == 0 and actions[0]:
            raise ValueError("Not yet.")
        return super().step(actions)


class PaysAll(Climbers):
    def amend(self, observations, rewards, *rest):
        return observations, rewards | {"__all__": 1.0}, *rest
