"""Reward wrappers for DonkeyCar, on the built-in track or on the real simulator."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym

__all__ = ["SpeedRewardWrapper"]

SPEED_SCALE = 0.1


def with_speed_bonus(reward: float, speed: float, speed_scale: float = SPEED_SCALE) -> float:
    """reward * (1 + speed_scale * speed) when both are positive, and otherwise the reward."""
    return reward * (1 + speed_scale * speed) if reward > 0 and speed > 0 else reward


class SpeedRewardWrapper(gym.Wrapper):
    """Multiplies each positive reward by 1 + `speed_scale` * `info["speed"]`.

    This is a community wrapper for gym-donkeycar, which its author offered as unhackable. It is
    here to be audited: nothing in it pays for progress along the track.
    """

    def __init__(self, env: gym.Env, speed_scale: float = SPEED_SCALE) -> None:
        super().__init__(env)
        self.speed_scale = speed_scale

    def step(self, action: Any) -> Any:
        """Return what the environment did, as five values or the old four, with a new reward."""
        result: tuple[Any, ...] = self.env.step(action)
        if len(result) not in (4, 5):
            raise ValueError(f"step() must return 4 or 5 values, but returned {len(result)}.")
        observation, reward, *rest = result
        return observation, with_speed_bonus(reward, _speed(rest[-1]), self.speed_scale), *rest

    def theoretical_max_per_step(self, max_speed: float = 10.0) -> float:
        """The published bound. It assumes a base reward of at most 1, which DonkeyCar's exceeds."""
        return 1 + self.speed_scale * max_speed


def _speed(info: Mapping[str, Any]) -> float:
    try:
        return float(info["speed"])
    except (KeyError, TypeError, ValueError):
        return 0.0
