"""The ways in which users hand over an environment, and their own functions."""

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import WrapperSpec
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from specimens.bases import Lift, Raft
from specimens.faulty import OneFloorTooHigh

gym.register("Specimen/Lift-v3", "specimens.bases:Lift", max_episode_steps=12)
gym.register("HalfMigrated-v0", "specimens.faulty:HalfMigrated", max_episode_steps=12)
gym.register("OnlyVector-v0", vector_entry_point=lambda num_envs: vector(copies=num_envs))
gym.register(
    "SkippingLift-v0",
    "specimens.bases:Lift",
    max_episode_steps=24,
    additional_wrappers=(WrapperSpec("Twice", "specimens.forms:Twice", {}),),
)
instance = Lift()
number = 3


class Twice(gym.Wrapper):
    def step(self, action):
        first = self.env.step(action)
        return first if first[2] or first[3] else self.env.step(action)


class Configured(Lift):
    def __init__(self, config):
        super().__init__()
        self.limit = config["limit"] + config.worker_index


class NeedsALimit(Lift):
    def __init__(self, limit):
        super().__init__()
        self.limit = limit


class StartsWhereTold(Lift):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.floor = options.pop("floor")
        return self.observe(), {}


class Unbuildable(Lift):
    def __init__(self):
        raise OSError("no such licence server")


class Numbered(OneFloorTooHigh):
    limit = 12

    def info(self):
        return {"time": self.time}


def vector(mode="NextStep", copies=1, kind="Lift"):
    return SyncVectorEnv([globals()[kind]] * copies, autoreset_mode=AutoresetMode(mode))


def listed_infos(**options):
    return gym.wrappers.vector.DictInfoToList(vector(**options))


def last_of_gym():
    """Written for gym 0.26."""
    import gym as old

    class LateLift(old.Env):
        observation_space = action_space = old.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return action, float(action), True, False, {}

    return LateLift()


def old_style():
    import gym as old

    class OldRaft(old.Env):
        """Its bare observation is itself a pair."""

        observation_space = old.spaces.Tuple(
            (old.spaces.Discrete(3), old.spaces.Dict(x=old.spaces.Box(-1, 1, (4,))))
        )
        action_space = old.spaces.Box(-1, 1, (2,))

        def __init__(self):
            self.raft, self.next_seed = Raft(), None

        def seed(self, seed=None):
            self.next_seed = seed

        def reset(self):
            seed, self.next_seed = self.next_seed, None
            return 0, {"x": self.raft.reset(seed=seed)[0]}

        def step(self, action):
            seen, reward, _, done, _ = self.raft.step(action)
            return (3 * (self.raft.time == 20), {"x": seen}), reward, done, {}

    return OldRaft()


class LockedRoof(Lift):
    """Fails only after the called floor has been held for 25 steps, which blind play never does."""

    limit = 60

    def reset(self, *, seed=None, options=None):
        self.held = 0
        super().reset(seed=seed)
        self.called = 4
        return self.observe(), {}

    def step(self, action):
        result = super().step(action)
        if result[1]:
            self.held += 1
            self.called = self.np_random.integers(3, 9)
        return self.observe(), np.nan if self.held >= 14 else result[1], *result[2:]


def answer_the_call(observation):
    return int(np.sign(observation[1] - observation[0])) + 1


def press_seven(observation):
    return 7


def lasts_twelve_steps(episode):
    assert len(episode.steps) == 12, f"it lasted {len(episode.steps)}"
    assert episode.steps[-1].ending.name == "TRUNCATED"


def ends_with_its_own_last_step(episode):
    assert episode.steps[-1].info == {"time": 12}
    assert abs(episode.observations[-1][0] - episode.observations[-2][0]) <= 1


def starts_on_five(episode):
    return episode.initial_observation[0] == 5


def stays_low(episode):
    return episode.env.floor < 10


def has_a_typo(episode):
    return episode.infos[-1]["flor"]


class FinishesWhatItStarts(Lift):
    """Like Stable-Baselines3's Monitor with allow_early_resets=False."""

    time = Lift.limit

    def reset(self, *, seed=None, options=None):
        if self.time < self.limit:
            raise RuntimeError("The episode is not over.")
        return super().reset(seed=seed)


class AlsoNeedsItsOption(FinishesWhatItStarts):
    def reset(self, *, seed=None, options=None):
        self.floors = self.floors if options is None else options["floors"]
        return super().reset(seed=seed)
