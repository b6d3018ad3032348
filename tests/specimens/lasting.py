"""Environments whose episodes are long, that mind an early reset, or that keep state on purpose."""

import os
import random
import time
import uuid
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from specimens.bases import Lift, Raft, replaced


class LongShift(Lift):
    limit = 16_000


class NanInTheFinalAccount(LongShift):
    def step(self, action):
        result = super().step(action)
        return replaced(result, 1, float("nan")) if result[3] else result


class WideScanOverflowsAtTheEnd(Raft):
    """A whole record of its observations would take 160 MB."""

    limit = 10_000

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(0, 1, (4000,), np.float32)

    def observe(self):
        return np.full(4000, self.time / (self.limit - 1), np.float32)


class MostPlayEndsEarly(Raft):
    """Only a raft that is left alone lasts until the tide table runs out."""

    limit = 7000

    def step(self, action):
        result = super().step(action)
        self.tide = range(self.limit)[self.time]
        return replaced(result, 2, bool(np.abs(self.place).max() > 0.6))


class Endless(Lift):
    limit = 10**9


class RefusesEarlyResets(Lift):
    under_way = False

    def reset(self, *, seed=None, options=None):
        if self.under_way:
            self.refuse()
        self.under_way = True
        return super().reset(seed=seed)

    def refuse(self):
        raise RuntimeError("The episode is not over.")

    def step(self, action):
        result = super().step(action)
        self.under_way = not result[3]
        return result


class AbortsOnEarlyResets(RefusesEarlyResets):
    def refuse(self):
        os.abort()


class RefusesEarlyResetsAndOverflows(RefusesEarlyResets):
    def observe(self):
        return super().observe() + 12 * (self.floor == 9)


class RefusesEarlyResetsForEver(RefusesEarlyResets):
    limit = 10**9


class TidiesUpAtTheEnd(Lift):
    """It logs one episode's stops, and empties the log when that is over."""

    def __init__(self):
        super().__init__()
        self.stops = []

    def step(self, action):
        self.stops.append(action)
        result = super().step(action)
        self.lamp = range(self.limit + 1)[len(self.stops)]
        if result[3]:
            self.stops.clear()
        return result


class Curriculum(Lift):
    """The calls move on as it is paid more."""

    paid = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.called = (self.called + int(self.paid) // 8) % 12
        return self.observe(), {}

    def step(self, action):
        result = super().step(action)
        self.paid += result[1]
        return result


curriculum_instance = Curriculum()


class CurriculumWithADeadButton(Curriculum):
    def move(self, action):
        super().move(min(action, 1))


class CurriculumBuiltSlowly(Curriculum):
    def __init__(self):
        super().__init__()
        time.sleep(0.35)


class CurriculumOfTheClass(Curriculum):
    def step(self, action):
        result = Lift.step(self, action)
        CurriculumOfTheClass.paid += result[1]
        return result


class CurriculumWithGlobalNoise(Curriculum):
    def move(self, action):
        super().move(action if random.random() < 0.7 else 1)


class SpawnTimerRunsOn(Lift):
    """A caller turns up every 37 steps of the instance's life."""

    timer = 0

    def move(self, action):
        super().move(action)
        self.timer = (self.timer + 1) % 37
        if not self.timer:
            self.called = (self.called + 5) % 12


class BuiltSlowly(Lift):
    def __init__(self):
        super().__init__()
        time.sleep(1.1)


class StampsItsRarePrize(gym.Env):
    """Nothing outlasts a reset, but the last step of one seed in eight pays at random."""

    observation_space = action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.has_prize = 0, self.np_random.random() < 0.125
        return 0, {}

    def step(self, action):
        self.time += 1
        prize = uuid.uuid4().int % 1000 if self.has_prize and self.time == 8 else 0
        return int(action), float(prize), False, self.time == 8, {}


class PaidOnceInAThousandSteps(Lift):
    def step(self, action):
        return replaced(super().step(action), 1, float(self.np_random.random() < 0.001))


def ends_at_its_limit(episode):
    return episode.length == episode.env.limit


class ShortShift(Lift):
    limit = 1500


class StartsAtAGlobalDraw(Lift):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.floor = np.random.randint(12)
        return self.observe(), {}


class ReadsAMappedFile(Lift):
    """Every step touches more of a file of 400 MB, which the process itself never holds."""

    def __init__(self, path):
        super().__init__()
        self.pages, self.read = np.memmap(path, np.uint8, "r"), 0

    def move(self, action):
        start = self.read % len(self.pages)
        self.pages[start : start + 400_000 : 4096].sum()
        self.read += 400_000
        super().move(action)


class LeaksIntoItsModule(Lift):
    frames = []

    def move(self, action):
        self.frames.append(b"x" * (200_000 + self.time))
        super().move(action)


class BalloonsOnce(Lift):
    def move(self, action):
        if self.floor == 9 and not Path("ballooned").exists():
            Path("ballooned").touch()
            self.hoard = b"x" * 400_000_000
            time.sleep(5)
        super().move(action)


class StickyButtonRemembers(Lift):
    """One press in twenty repeats the last, which on the first step is the last episode's."""

    last = 1

    def move(self, action):
        self.last = self.last if self.np_random.random() < 0.05 else action
        super().move(self.last)


class NeverCalledToTheSameFloorTwice(Lift):
    """The draw is made again if it gives the floor of the last episode, which is rare."""

    floors, called = 60, None

    def reset(self, *, seed=None, options=None):
        before = self.called
        super().reset(seed=seed)
        while (floor := self.np_random.integers(self.floors)) == before:
            pass
        self.called = floor
        return self.observe(), {}


class DrawnLiftWearsOut(Lift):
    """Built for drawing, it starts a floor higher each time, whether or not it is drawn."""

    metadata = {"render_modes": ["ansi"]}

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode, self.wear = render_mode, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wear += self.render_mode is not None
        self.floor = (self.floor + self.wear) % self.floors
        return self.observe(), {}

    def render(self):
        return str(self.floor)


class GoesHomeAtTheEnd(Lift):
    """It starts where it stopped, which is the ground floor after any whole episode."""

    floor = 0

    def reset(self, *, seed=None, options=None):
        floor = self.floor
        super().reset(seed=seed)
        self.floor = floor
        return self.observe(), {}

    def step(self, action):
        result = super().step(action)
        self.floor = 0 if result[3] else self.floor
        return result
