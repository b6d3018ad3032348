"""Environments with one fault each. `expect` records the rule, severity and words to look for."""

import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle

from specimens.bases import Lift, Raft, replaced

EXPECTED = []


def expect(rule, severity, words):
    def register(specimen):
        EXPECTED.append((specimen, rule, severity, words))
        return specimen

    return register


@expect("exception", "error", "IndexError")
class NoLampOnTopFloor(Lift):
    def info(self):
        return {"lamp": ([0] * 11)[self.floor]}


@expect("exception", "error", "reset() raised ValueError")
class RareUnplaceableBuoy(Raft):
    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        if self.np_random.random() < 0.004:
            raise ValueError("no room for the buoy")
        return result


@expect("exception", "error", "KeyError")
class RunsOutOfLevels(Lift):
    resets = 0

    def reset(self, *, seed=None, options=None):
        self.resets += 1
        self.level = dict.fromkeys(range(21))[self.resets]
        return super().reset(seed=seed)


@expect("global-randomness", "error", "global random state")
class RareJackpotFromTheGlobalGenerator(Lift):
    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        self.has_jackpot = self.np_random.random() < 0.03
        return result

    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, random.random()) if self.has_jackpot else result


@expect("malformed-return", "error", "4 values")
class ShortReturnAtTheRoof(Lift):
    def step(self, action):
        result = super().step(action)
        return (*result[:3], {}) if self.floor == 11 else result


@expect("malformed-return", "error", "reset() returned None")
class ResetForgetsToReturn(Lift):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)


@expect("observation-structure", "error", "shape (1, 4)")
class BatchedAtReset(Raft):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0][None], {}


@expect("observation-structure", "error", "lacks the declared key 'called'")
class DropsAKeyOnArrival(Lift):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Dict(floor=spaces.Discrete(12), called=spaces.Discrete(12))

    def observe(self):
        return {"floor": self.floor} | (
            {} if self.floor == self.called else {"called": self.called}
        )


@expect("observation-structure", "warning", "a list")
class ListForAnArray(Raft):
    def observe(self):
        return super().observe().tolist()


@expect("observation-dtype", "error", "dtype int64")
class WideIntegerImage(Lift):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(0, 255, (64, 64, 3), np.uint8)

    def observe(self):
        return np.full((64, 64, 3), self.floor * 12 + self.called)


@expect("observation-out-of-bounds", "error", "observation[0] is 12")
class OneFloorTooHigh(Lift):
    def move(self, action):
        self.floor = min(max(self.floor + int(action) - 1, 0), self.floors)


@expect("observation-out-of-bounds", "error", "above its upper bound 1500")
class OdometerOverflowsLate(Lift):
    limit = 10**9

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(0, 1500, (1,), np.float32)

    def observe(self):
        return np.float32([self.time])


@expect("non-finite-observation", "error", "is nan")
class NormalisesAZeroStroke(Raft):
    def move(self, action):
        with np.errstate(invalid="ignore"):
            super().move(action / np.linalg.norm(action))


@expect("non-finite-reward", "error", "-inf")
class BarrierAtTheActionLimit(Raft):
    def step(self, action):
        with np.errstate(divide="ignore"):
            return replaced(super().step(action), 1, float(np.log(1 - action[0] ** 2)))


@expect("reward-type", "error", "is None")
class NoRewardOnTheLastStep(Lift):
    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, None) if result[3] else result


@expect("reward-out-of-range", "warning", "outside reward_range")
class UnderstatedRange(Raft):
    reward_range = (-1.0, 0.0)


@expect("flag-type", "error", "terminated is an array")
class FlagPerAxis(Raft):
    def step(self, action):
        return replaced(super().step(action), 2, np.abs(self.place) >= 1)


@expect("flag-type", "warning", "truncated is an int")
class IntegerFlag(Lift):
    def step(self, action):
        return replaced(super().step(action), 3, int(self.time >= self.limit))


@expect("info-type", "error", "info is None")
class NoInfo(Lift):
    def info(self):
        return None


class MaskedLift(Lift):
    def mask(self):
        return np.int8([self.floor > 0, 0, self.floor < self.floors - 1])

    def info(self):
        return {"action_mask": self.mask()}


@expect("invalid-mask", "warning", "allows nothing")
class StuckAtTheTop(MaskedLift):
    def mask(self):
        return super().mask() * (self.floor < self.floors - 1)


@expect("invalid-mask", "error", "has 2 entries")
class ShortMask(Lift):
    def action_masks(self):
        return [True, True]


@expect("mask-mismatch", "warning", "forbids action 0")
class MaskOffByOneFloor(MaskedLift):
    def mask(self):
        return np.int8([self.floor > 1, 0, self.floor < self.floors - 1])


@expect("mask-mismatch", "warning", "changes nothing and is fined -5")
class OffersTheBasement(MaskedLift):
    def mask(self):
        return np.int8([1, 0, self.floor < self.floors - 1])

    def step(self, action):
        before, result = self.floor, super().step(action)
        return replaced(result, 1, -5.0) if self.floor == before else result


@expect("old-interface", "error", "four values")
class HalfMigrated(Lift):
    def step(self, action):
        observation, reward, _, done, info = super().step(action)
        return observation, reward, done, info


@expect("env-declaration", "error", "takes no `options`")
class NoOptions(Lift):
    def reset(self, seed=None):
        return super().reset(seed=seed)


@expect("invalid-space", "error", "empty Dict")
class EmptyGroup(Lift):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Dict(lift=self.observation_space, extras=spaces.Dict())

    def observe(self):
        return {"lift": super().observe(), "extras": {}}


@expect("space-advice", "note", "does not start at 0 for action")
class SignedActions(Lift):
    def __init__(self):
        super().__init__()
        self.action_space = spaces.Discrete(3, start=-1)

    def move(self, action):
        super().move(action + 1)


@expect("reused-observation", "error", "changed that same object")
class TwoBuffersInTurn(Raft):
    def __init__(self):
        super().__init__()
        self.buffers = np.zeros((2, 4), np.float32)

    def observe(self):
        self.buffers[self.time % 2] = super().observe()
        return self.buffers[self.time % 2]


@expect("reused-info", "warning", "info['floor']")
class OneInfoDict(Lift):
    def __init__(self):
        super().__init__()
        self.notes = {}

    def info(self):
        self.notes["floor"] = self.floor
        return self.notes


@expect("mutated-action", "warning", "After step 2")
class DecaysTheLastStroke(Raft):
    def move(self, action):
        if self.time:
            self.last *= 0.5
        self.last = action
        super().move(action)


@expect("unseeded-randomness", "error", "two different episodes")
class OwnGenerator(Raft):
    def move(self, action):
        super().move(action + np.random.default_rng().normal(0, 0.1, 2))


@expect("unseeded-randomness", "error", "which lose 0")
class LosesSeedZero(Raft):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed or None)


@expect("global-randomness", "error", "global random state")
class GlobalGusts(Raft):
    def move(self, action):
        super().move(action + random.gauss(0, 0.1))


@expect("global-randomness", "warning", "between steps")
class SeedsTheGlobals(GlobalGusts):
    def reset(self, *, seed=None, options=None):
        random.seed(seed)
        return super().reset(seed=seed)


@expect("global-reseeding", "warning", "reset(seed=1) reseeds the global generator of NumPy.")
class SeedsNumPyForItsStart(Raft):
    def reset(self, *, seed=None, options=None):
        if seed is not None:
            np.random.seed(seed)
        return super().reset(seed=seed)


@expect("global-reseeding", "warning", "with no seed reseeds the global generator of Python")
class FreshEntropyForEveryone(Raft):
    def reset(self, *, seed=None, options=None):
        if seed is None:
            random.seed()
        return super().reset(seed=seed)


@expect("unseeded-reset", "warning", "all gave the same episode")
class DefaultSeed(Raft):
    def reset(self, *, seed=42, options=None):
        return super().reset(seed=seed)


@expect("unseeded-reset", "warning", "two different episodes")
class FreshEntropyWhenUnseeded(Raft):
    def reset(self, *, seed=None, options=None):
        self.np_random = np.random.default_rng(seed)
        return super().reset()


@expect("seed-has-no-effect", "warning", "np_random has seed 7")
class FixedSeed(Raft):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=7)


@expect("unrepeatable-info", "note", "info['calls']")
class CountsCalls(Lift):
    calls = 0

    def info(self):
        self.calls += 1
        return {"calls": self.calls}


@expect("copy-changes-behaviour", "warning", "copy of it")
def configured_after_construction():
    env = Rebuilt()
    env.limit = 5
    return env


class Rebuilt(Lift, EzPickle):
    def __init__(self):
        Lift.__init__(self)
        EzPickle.__init__(self)


class DrawnRaft(Raft):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def render(self):
        frame = np.zeros((21, 21, 3), np.uint8)
        frame[tuple(np.round(10 * (self.place + 1)).astype(int))] = 255
        return frame


@expect("render-output", "warning", "float64 array")
class FloatFrames(DrawnRaft):
    def render(self):
        return super().render() / 255


@expect("render-changes-state", "warning", "Calling render()")
class RipplesUseTheGenerator(DrawnRaft):
    def move(self, action):
        super().move(action + self.np_random.normal(0, 0.1, 2))

    def render(self):
        return super().render() + self.np_random.integers(0, 1, endpoint=True, dtype=np.uint8)


@expect("close-fails", "warning", "A second close()")
class ClosesOnlyOnce(Lift):
    def __init__(self):
        super().__init__()
        self.handles = ["motor"]

    def close(self):
        self.handles.pop()


class GoalRaft(Raft):
    def __init__(self):
        super().__init__()
        point = spaces.Box(-1, 1, (2,), np.float32)
        self.observation_space = spaces.Dict(
            observation=point, achieved_goal=point, desired_goal=point
        )

    def observe(self):
        place, buoy = np.float32(self.place), np.float32(self.buoy)
        return {"observation": place, "achieved_goal": place.copy(), "desired_goal": buoy}

    def compute_reward(self, achieved, desired, info):
        return -np.linalg.norm(achieved - desired, axis=-1)


@expect("goal-reward-mismatch", "warning", "for it twice")
class GoalRewardNotBatched(GoalRaft):
    def compute_reward(self, achieved, desired, info):
        return -np.linalg.norm(achieved - desired)


@expect("state-survives-reset", "warning", "the reward was")
class BonusPaidOncePerInstance(Lift):
    claimed = False

    def step(self, action):
        result = super().step(action)
        bonus = self.floor == 11 and not self.claimed
        self.claimed |= bonus
        return replaced(result, 1, result[1] + 5.0 * bonus)


@expect("state-survives-reset", "warning", "observation[")
class MovesTheClassStart(Raft):
    start = np.zeros(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.start
        return self.observe(), {}

    def move(self, action):
        self.place[:] = np.clip(self.place + 0.1 * action, -1, 1)


@expect("state-shared-between-instances", "error", "beside a second instance")
class ClassLevelTrail(Raft):
    trail = []

    def reset(self, *, seed=None, options=None):
        self.trail.clear()
        return super().reset(seed=seed)

    def reward(self):
        self.trail.append(self.place)
        return super().reward() - 0.01 * len(self.trail)


@expect("instances-differ", "warning", "on a new one")
class CurrentDrawnInTheConstructor(Raft):
    def __init__(self):
        super().__init__()
        self.current = np.random.default_rng().uniform(-0.5, 0.5, 2)

    def move(self, action):
        super().move(action + self.current)


@expect("instances-differ", "warning", "in a new process")
class OrderOfASet(Lift):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.called = list(set("abcdefghijkl")).index("abcdefghijkl"[self.called])
        return self.observe(), {}


@expect("time-limit-as-termination", "warning", "reached step 30")
class BothFlagsAtTheLimit(Lift):
    def step(self, action):
        result = super().step(action)
        return replaced(result, 2, result[3] or self.floor == 11)


@expect("time-limit-as-termination", "warning", "reached step 2500")
class DataRunsOutLate(Raft):
    def step(self, action):
        observation, reward, *_, info = super().step(action)
        return observation, reward, self.time == 2500, False, info


@expect("reward-ignores-actions", "warning", "were the same")
class RewardFromTheStart(Raft):
    def reward(self):
        return -float(np.linalg.norm(self.buoy))


@expect("constant-reward", "warning", "was -1")
class GoalBeyondTheRoof(Lift):
    def step(self, action):
        return replaced(super().step(action), 1, 10.0 if self.floor == self.floors else -1.0)


@expect("episode-length", "warning", "truncated on their first step")
class BackwardsComparison(Lift):
    def step(self, action):
        return replaced(super().step(action), 3, self.time <= self.limit)


@expect("episode-length", "note", "No episode ended")
class Endless(Lift):
    limit = 10**9


@expect("stale-reset-observation", "warning", "after the first step")
class BuoyMovedAfterObserving(Raft):
    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        self.buoy = self.np_random.uniform(-1, 1, 2)
        return result


@expect("stale-observation", "warning", "showed in the next")
class CameraOneFrameBehind(Raft):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(0, 255, (100, 100, 3), np.uint8)

    def observe(self):
        frame = np.zeros((100, 100, 3), np.uint8)
        frame[tuple((49 * (self.place + 1)).astype(int))] = 255
        return frame

    def step(self, action):
        before = self.observe()
        return replaced(super().step(action), 0, before)


@expect("stale-observation", "warning", "The reward answers an action at once")
class NoisySensorReadTooEarly(Raft):
    def observe(self):
        return np.float32(0.9 * super().observe() + self.np_random.uniform(-0.1, 0.1, 4))

    def step(self, action):
        before = self.observe()
        return replaced(super().step(action), 0, before)


@expect("stale-observation", "warning", "never changed")
class ObservationCachedAtReset(Raft):
    def observe(self):
        if not self.time:
            self.cached = super().observe()
        return self.cached.copy()


@expect("ineffective-action", "warning", "Changing action[1]")
class ReadsOneOarTwice(Raft):
    def move(self, action):
        super().move(action[[0, 0]])


@expect("ineffective-action", "warning", "except to lower the reward")
class UnusedOarStillTires(ReadsOneOarTwice):
    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, result[1] - 0.1 * float(action @ action))


@expect("ineffective-action", "warning", "exactly to a limit")
class TruncatesAStroke(Raft):
    def move(self, action):
        super().move(np.array([action[0], int(action[1])]))


@expect("ineffective-action", "warning", "Actions 1 and 2")
class UpIsNeverMatched(Lift):
    def move(self, action):
        super().move({0: 0, 3: 2}.get(int(action), 1))


@expect("future-leak", "warning", "lost on 0")
class ForecastIsTheOutcome(gym.Env):
    """Bid on the next change in demand, of which the "forecast" is an exact copy."""

    def __init__(self):
        self.observation_space = spaces.Box(-10, 10, (2,), np.float32)
        self.action_space = spaces.Box(-1, 1, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.changes, self.time = self.np_random.normal(size=62), 1
        return np.float32(self.changes[:2]), {}

    def step(self, action):
        reward = float(action[0] * self.changes[self.time])
        self.time += 1
        seen = np.float32(self.changes[self.time - 1 : self.time + 1])
        return seen, reward, False, self.time > 60, {}


@expect("memory-growth", "warning", "still growing")
class LogsEveryStepForEver(Lift):
    def __init__(self):
        super().__init__()
        self.log = []

    def move(self, action):
        self.log.append(np.zeros(200))
        super().move(action)
