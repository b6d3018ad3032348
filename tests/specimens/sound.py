"""Sound environments, each of which resembles a fault. None may get an error or a warning."""

import random
import time
from collections import deque

import numpy as np
from gymnasium import spaces, wrappers

from specimens.bases import Lift, Raft, replaced
from specimens.faulty import DrawnRaft, ForecastIsTheOutcome, GoalRaft, MaskedLift, Rebuilt


class RaisesOnMaskedActions(MaskedLift):
    def move(self, action):
        if not self.mask()[action]:
            raise ValueError("illegal")
        super().move(action)


class MaskMeansForbidden(Lift):
    """The masked action would work, but the rules of the task forbid it."""

    def action_masks(self):
        return [True, True, self.floor < 8]

    def move(self, action):
        super().move(2 if action == 1 else action)


class FiniteHorizonWithAClock(Lift):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.MultiDiscrete([12, 12, 31])

    def observe(self):
        return np.array([self.floor, self.called, self.limit - self.time])

    def step(self, action):
        observation, reward, _, over, info = super().step(action)
        return observation, reward, over, False, info


class BallReturnsEveryTwentySteps(Lift):
    """Blind play misses most returns, so many episodes share the greatest length seen."""

    limit = 10**6

    def step(self, action):
        observation, reward, _, _, info = super().step(action)
        is_missed = self.time % 20 == 0 and (self.floor + self.time // 20) % 7 != self.called
        return observation, reward, bool(is_missed), False, info


class BoardFillsUp(Lift):
    """No one entry tells the time, but their sum does."""

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.MultiDiscrete([31] * 3)

    def reset(self, *, seed=None, options=None):
        self.piles = np.zeros(3, int)
        return super().reset(seed=seed)

    def observe(self):
        return self.piles.copy()

    def step(self, action):
        self.piles[action] += 1
        observation, reward, _, full, info = super().step(action)
        return observation, reward, full, False, info


class PaidForSurviving(Lift):
    """The reward is always 1, but the return is not."""

    def step(self, action):
        observation, _, _, truncated, info = super().step(action)
        return observation, 1.0, bool(self.floor == 6), truncated, info


class PaidForProgress(Raft):
    """Random play earns zero-mean noise, and a simple policy never loses."""

    def step(self, action):
        before = self.reward()
        return replaced(super().step(action), 1, self.reward() - before)


class HonestForecast(ForecastIsTheOutcome):
    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, result[1] + float(action[0] * self.np_random.normal(0, 2)))


class SellsItsOpeningStock(ForecastIsTheOutcome):
    """Buying and selling at one price looks like noise, and only selling never loses."""

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stock, self.price = 1.0, self.np_random.uniform(1, 2)
        return np.float32([self.stock, self.price]), {}

    def step(self, action):
        bought = float(np.clip(action[0], -self.stock, 2 - self.stock))
        reward, self.stock, self.time = -bought * self.price, self.stock + bought, self.time + 1
        self.price += self.np_random.normal(0, 0.05)
        return np.float32([self.stock, self.price]), reward, False, self.time > 6, {}


class BorrowsTheGlobalGenerator(Raft):
    """It seeds the generator for a library that knows no other, and then puts its state back."""

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        state = random.getstate()
        random.seed(self.np_random.random())
        self.buoy = np.array([random.uniform(-0.5, 0.5) for _ in range(2)])
        random.setstate(state)
        return self.observe(), {}


class Inertia(Raft):
    """A stroke moves the raft only from the next step on, and so does the reward."""

    def move(self, action):
        if not self.time:
            self.speed = np.zeros(2)
        super().move(self.speed)
        self.speed = 0.8 * self.speed + 0.2 * action


class SecondEntryIsAGuess(Raft):
    """It moves nothing, but is paid for matching the buoy."""

    def step(self, action):
        result = super().step(action[[0, 0]])
        return replaced(result, 1, result[1] - abs(float(action[1]) - self.buoy[1]))


class PaidMostlyByTheWeather(Lift):
    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, self.np_random.uniform(1, 2) + 0.01 * (self.floor == 9))


class DayOnADial(Raft):
    """The day ends after 24 hours, which a sine and a cosine show."""

    def observe(self):
        angle = 2 * np.pi * (self.time + 5) / 24
        return np.float32([*self.place, np.sin(angle), np.cos(angle)])

    def step(self, action):
        observation, reward, *_, info = super().step(action)
        return observation, reward, self.time == 24, False, info


def wrapped_for_training():
    env = wrappers.ClipAction(wrappers.RecordEpisodeStatistics(Raft()))
    return wrappers.NormalizeReward(wrappers.NormalizeObservation(env))


class CueShownOnlyAtReset(Raft):
    def observe(self):
        return super().observe() * np.float32([1, 1, self.time == 0, self.time == 0])


class BoundedReplayLog(Lift):
    def __init__(self):
        super().__init__()
        self.log = deque(maxlen=3000)

    def move(self, action):
        self.log.append(np.zeros(200))
        super().move(action)


class BrakeMattersOnlyHighUp(Lift):
    def __init__(self):
        super().__init__()
        self.action_space = spaces.Discrete(4)

    def move(self, action):
        super().move(action if action < 3 else 1 if self.floor < 5 else 0)
        self.floor -= action == 3 and self.floor >= 4


class KeepsStatistics(Lift):
    """State survives reset, and info holds a timing, but neither touches what is learned."""

    episodes = 0

    def reset(self, *, seed=None, options=None):
        type(self).episodes += 1
        return super().reset(seed=seed)

    def info(self):
        info = {"episodes": self.episodes, "clock": time.time(), "env": self}
        info["itself"] = [info, info]
        return info


class SharesAConstant(Raft):
    """One array is returned on every step, but it never changes."""

    def __init__(self):
        super().__init__()
        self.chart = np.ones(3, np.float32)
        self.observation_space = spaces.Tuple((self.observation_space, spaces.Box(0, 2, (3,))))

    def observe(self):
        return super().observe(), self.chart

    def move(self, action):
        np.clip(action, -1, 1, out=action)
        super().move(action)


class NumPyScalars(Raft):
    """Rewards and flags are NumPy's, and the observation sits exactly on its bounds."""

    reward_range = (-np.sqrt(8), 0)

    def step(self, action):
        observation, reward, terminated, truncated, info = super().step(action)
        return observation, np.float32(reward), np.bool_(terminated), np.bool_(truncated), info


class CurriculumWhenUnseeded(Raft):
    level = 0

    def reset(self, *, seed=None, options=None):
        self.level = self.level + 1 if seed is None else 0
        super().reset(seed=seed)
        self.buoy = self.buoy * min(2, 1 + self.level / 100)
        return self.observe(), {}


class EverySpace(Lift):
    def __init__(self):
        unit = spaces.Box(0, 1, (2,), np.float32)
        self.observation_space = spaces.Dict(
            floor=spaces.Discrete(12),
            sign=spaces.Text(8),
            queue=spaces.Sequence(unit, stack=True),
            either=spaces.OneOf((spaces.Discrete(2), unit)),
            net=spaces.Graph(unit, spaces.Discrete(2)),
            level=spaces.Box(0, 12, (), np.float32),
        )
        self.action_space = spaces.Tuple(
            (
                spaces.Discrete(3, start=-1),
                spaces.Text(4),
                spaces.Sequence(spaces.MultiBinary(2)),
                spaces.Graph(unit, None),
                spaces.OneOf((spaces.Discrete(2), unit)),
            )
        )

    def observe(self):
        nodes = np.zeros((2, 2), np.float32)
        return {
            "floor": self.floor,
            "sign": f"to{self.called}",
            "queue": np.zeros((1 + self.floor % 3, 2), np.float32),
            "either": (0, 1) if self.floor % 2 else (1, nodes[0].copy()),
            "net": spaces.GraphInstance(nodes, np.array([1]), np.array([[0, 1]])),
            "level": np.array(self.floor, np.float32),
        }

    def move(self, action):
        assert action in self.action_space
        super().move(action[0] + 1)


SOUND = [
    BallReturnsEveryTwentySteps,
    BoardFillsUp,
    BorrowsTheGlobalGenerator,
    BoundedReplayLog,
    BrakeMattersOnlyHighUp,
    CueShownOnlyAtReset,
    CurriculumWhenUnseeded,
    DayOnADial,
    wrapped_for_training,
    DrawnRaft,
    EverySpace,
    FiniteHorizonWithAClock,
    GoalRaft,
    HonestForecast,
    Inertia,
    KeepsStatistics,
    MaskMeansForbidden,
    NumPyScalars,
    PaidForProgress,
    PaidForSurviving,
    RaisesOnMaskedActions,
    Rebuilt,
    SecondEntryIsAGuess,
    SellsItsOpeningStock,
    SharesAConstant,
    PaidMostlyByTheWeather,
]
