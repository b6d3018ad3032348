"""Sound environments that look as if something were wrong. None may get an error."""

import asyncio
import functools
import itertools
import json
import random
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from typing import Literal

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Corridor(gym.Env):
    """The plain base: walk to the right end."""

    observation_space = spaces.Box(0, 1, (1,), np.float32)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.time = int(self.np_random.integers(4)), 0
        return self.observe(), {}

    def step(self, action):
        self.place = min(9, max(0, self.place + (1 if action else -1)))
        self.time += 1
        arrived = self.place == 9
        return self.observe(), self.pay(arrived), arrived, self.time >= 40, self.info()

    def observe(self):
        return np.array([self.place / 9], np.float32)

    def pay(self, arrived):
        return 1.0 if arrived else -0.01

    def info(self):
        return {}


class CountsVisits(Corridor):
    """An exploration bonus fades over the whole of training."""

    def __init__(self):
        self.visits = np.zeros(10)

    def pay(self, arrived):
        self.visits[self.place] += 1
        return super().pay(arrived) + 0.005 / float(np.sqrt(self.visits[self.place]))


class CyclesLevels(Corridor):
    """Each reset takes the next of its levels, whatever the seed."""

    def __init__(self):
        self.levels = itertools.cycle([0, 2, 5])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = next(self.levels)
        return self.observe(), {}


class SeededOnce(Corridor):
    """Its map is drawn from a constructor's seed, and each episode from reset's."""

    def __init__(self, map_seed=7):
        self.tolls = np.random.default_rng(map_seed).uniform(0, 0.02, 10)

    def pay(self, arrived):
        return 1.0 if arrived else -float(self.tolls[self.place])


class ReportsItsSpeed(Corridor):
    """Its info holds the clock and a count of all steps."""

    total = 0

    def info(self):
        type(self).total += 1
        return {"wall_time": time.time(), "total_steps": self.total}


class CachesTerrain(Corridor):
    """A cache fills for a long while, and is bounded."""

    @staticmethod
    @functools.lru_cache(maxsize=256)
    def terrain(number):
        return np.random.default_rng(number).random(5000)

    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        self.ground = self.terrain(int(self.np_random.integers(10**6)))
        return result


class KeepsHighScore(Corridor):
    """It keeps its best time in a file, which only info shows."""

    def info(self):
        path = Path("best.json")
        if self.place == 9:
            best = json.loads(path.read_text()) if path.exists() else 99
            path.write_text(json.dumps(min(best, self.time)))
        return {}


class UnitVector(gym.Env):
    """A heading is normalised in single precision, which may land one digit past 1."""

    observation_space = spaces.Box(-1, 1, (3,), np.float32)
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.thrust = 0, np.zeros(3, np.float32)
        return self.thrust.copy(), {}

    def step(self, action):
        self.time += 1
        self.thrust[action] += np.float32(self.np_random.uniform(0.1, 3))
        heading = self.thrust * np.sqrt(np.float32(1) / (self.thrust @ self.thrust))
        return heading, float(heading[0]), False, self.time == 10, {}


class SumsInThreads(gym.Env):
    """Forces are added up in whatever order their threads end."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float32)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.speed = 0, np.float32(0)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        forces = self.np_random.normal(action - 0.5, 1, 8).astype(np.float32)
        order = random.SystemRandom().sample(range(8), 8)  # In place of the threads.
        self.speed = np.float32(0.9) * self.speed + sum(forces[order], np.float32(0))
        self.time += 1
        return np.array([self.speed]), -abs(float(self.speed) - 1), False, self.time == 20, {}


class UnlimitedRange(Corridor):
    """A range finder reads its very limit when nothing is ahead, so two entries never move."""

    observation_space = spaces.Dict(
        place=spaces.Box(0, 1, (1,), np.float32), scan=spaces.Box(0, 30, (4,), np.float32)
    )

    def observe(self):
        ranges = np.float32([self.place, 9 - self.place, np.inf, np.inf])
        return {"place": super().observe(), "scan": np.nan_to_num(ranges, posinf=30)}


class DelayedSensor(Corridor):
    """Its sensor lags by two steps on purpose, and the clock is shown."""

    observation_space = spaces.Box(0, 1, (2,), np.float32)

    def observe(self):
        if not self.time:
            self.readings = deque([self.place] * 3, 3)
        self.readings.append(self.place)
        return np.float32([self.readings[0] / 9, self.time / 40])


class FinishesItsLog(Corridor):
    """A recorder refuses to start a new log while the last is open, and to step after the end."""

    is_open = False

    def reset(self, *, seed=None, options=None):
        if self.is_open and self.time:
            raise RuntimeError("The last episode's log is still open.")
        self.is_open = True
        return super().reset(seed=seed)

    def step(self, action):
        assert self.is_open
        result = super().step(action)
        self.is_open = not (result[2] or result[3])
        return result


class SharesItsConstants(Corridor):
    """Every observation holds the same read-only map, and the reward is a NumPy scalar."""

    MAP = np.arange(10, dtype=np.uint8)
    MAP.flags.writeable = False
    observation_space = spaces.Tuple([spaces.Discrete(10), spaces.Box(0, 9, (10,), np.uint8)])

    def observe(self):
        return np.int64(self.place), self.MAP

    def pay(self, arrived):
        return np.float16(super().pay(arrived))


class RunsASolver(Corridor):
    """Each instance compiles its settings with a child process, in a folder beside it."""

    def __init__(self):
        folder = tempfile.mkdtemp(dir=".")
        subprocess.run("echo 0.01 > toll", shell=True, cwd=folder, check=True)
        self.toll = float(Path(folder, "toll").read_text())

    def pay(self, arrived):
        return 1.0 if arrived else -self.toll


class MasksTwoParts(Corridor):
    """A Tuple action whose second part starts at -1, with a mask that it enforces."""

    action_space = spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3, start=-1)])

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], self.info()

    def step(self, action):
        assert self.info()["action_mask"][1][action[1] + 1]
        return super().step(action[0])

    def info(self):
        return {"action_mask": (np.ones(2, np.int8), np.int8([self.place > 0, 1, self.time % 2]))}


class PaysInMillions(Corridor):
    """It pays in cents, with a toll for each step, so that only arriving is worth anything."""

    def pay(self, arrived):
        return 3e8 if arrived else -1e6

    def info(self):
        return {"is_success": self.place == 9}


class Librarian:
    """Its replies carry the time and a running ticket number."""

    _tickets = itertools.count(1)

    def reset(self, seed=None, **columns) -> str:
        self._shelf, self.found = random.Random(seed).choice("ABC"), None
        return f"Fetch the atlas from shelf {self._shelf}."

    def fetch(self, shelf: Literal["A", "B", "C"]) -> str:
        """Fetch from a shelf. Only the first try counts.

        Args:
            shelf: Its letter.
        """
        if self.found is None:
            self.found = shelf == self._shelf
        return f"Ticket {next(self._tickets)} at {time.time():.3f}."

    def get_reward(self) -> float:
        return float(bool(self.found))


class Bookkeeper:
    """It rebuilds a database in the project at each reset, and refuses bad calls by raising."""

    def __init__(self):
        self._db = sqlite3.connect(tempfile.mkstemp(dir=".")[1], isolation_level=None)
        self._db.execute("pragma synchronous=off")
        self._db.execute("pragma journal_mode=memory")

    def reset(self, seed=None, **columns) -> str:
        self._due = random.Random(seed).randint(1, 5)
        self._db.executescript("drop table if exists paid; create table paid(id unique)")
        return f"Pay invoice {self._due}, and no other."

    def pay(self, invoice: int) -> str:
        """Pay an invoice.

        Args:
            invoice: From 1 to 5.
        """
        if invoice not in range(1, 6):
            raise KeyError(f"There is no invoice {invoice}.")
        self._db.execute("insert or ignore into paid values (?)", (invoice,))
        return "Paid."

    def get_reward(self) -> float:
        return float(self._db.execute("select id from paid").fetchall() == [(self._due,)])


class Courteous:
    """Its tools are async, and a greeting earns exactly 1 of the 10 that there are to earn."""

    def reset(self, seed=None, **columns) -> str:
        draw = random.Random(seed)
        self._product = (first := draw.randint(113, 987)) * (second := draw.randint(113, 987))
        self._greeted, self.is_success, self._answered = False, False, False
        self._lock = threading.Lock()
        return f"Greet the customer, and tell them {first} times {second}."

    async def greet(self) -> str:
        """Say hello."""
        await asyncio.sleep(0)
        self._greeted = True
        return "They nod."

    async def answer(self, number: int) -> str:
        """Give the product. Only the first answer counts.

        Args:
            number: The product.
        """
        with self._lock:
            self.is_success |= not self._answered and number == self._product
            self._answered = True
        return "They write it down."

    def get_reward(self) -> float:
        return self._greeted + 9.0 * self.is_success


class Graded:
    """Its score is relative to a running average, and it may abstain."""

    def __init__(self):
        self._average = 0.0

    def reset(self, **columns) -> None:
        self._choice = None

    def choose(self, door: Literal["red", "green"]) -> str:
        """Open the green door.

        Args:
            door: Which one.
        """
        self._choice = self._choice or door
        return "It opens."

    def get_reward(self) -> float:
        score = float(self._choice == "green")
        relative, self._average = score - self._average, 0.9 * self._average + 0.1 * score
        return relative


def relay():
    """Runners join one at a time and leave when they arrive, so few are ever live at once."""
    from pettingzoo import ParallelEnv

    class Relay(ParallelEnv):
        metadata, possible_agents = {"name": "relay"}, ["first", "second", "third"]
        _seen, _moves = spaces.Discrete(4), spaces.Discrete(2)

        def observation_space(self, agent):
            return self._seen

        def action_space(self, agent):
            return self._moves

        def reset(self, seed=None, options=None):
            self.agents, self.place, self.time = ["first"], 0, 0
            return {"first": 0}, {"first": {}}

        def step(self, actions):
            (runner,) = self.agents
            self.place, self.time = self.place + int(actions[runner]), self.time + 1
            arrived, late = self.place == 3, self.time == 30
            rows = {runner: (self.place, float(arrived), arrived, late, {})}
            later = self.possible_agents[self.possible_agents.index(runner) + 1 :]
            self.agents = [] if late else later[:1] if arrived else [runner]
            if arrived and self.agents:
                self.place, rows[later[0]] = 0, (0, 0.0, False, False, {})
            return tuple({name: row[part] for name, row in rows.items()} for part in range(5))

    return Relay()


ALL = (
    *(CountsVisits, CyclesLevels, SeededOnce, ReportsItsSpeed, CachesTerrain, KeepsHighScore),
    *(UnitVector, SumsInThreads, UnlimitedRange, DelayedSensor, FinishesItsLog, SharesItsConstants),
    *(RunsASolver, MasksTwoParts, PaysInMillions, Librarian, Bookkeeper, Courteous, Graded, relay),
)
