import math

import gymnasium as gym
import pytest

from rlvet.wrappers import SpeedRewardWrapper


class Returns(gym.Env):
    def __init__(self, *result):
        self.result = result

    def step(self, action):
        return self.result


@pytest.mark.parametrize(
    ("reward", "info", "expected"),
    [
        (2.0, {"speed": 5.0}, 3.0),
        (2.0, {"speed": "5"}, 3.0),
        (0.0, {"speed": 5.0}, 0.0),
        (-1.0, {"speed": 5.0}, -1.0),
        (2.0, {}, 2.0),
        (2.0, {"speed": -5.0}, 2.0),
        (2.0, {"speed": math.nan}, 2.0),
        (2.0, {"speed": None}, 2.0),
        (2.0, {"speed": "fast"}, 2.0),
    ],
)
@pytest.mark.parametrize("endings", [(False, True), (True,)], ids=["five values", "four values"])
def test_only_the_reward_changes(reward, info, expected, endings):
    result = SpeedRewardWrapper(Returns("seen", reward, *endings, info)).step(0)
    assert result == ("seen", expected, *endings, info)


@pytest.mark.parametrize("length", [3, 6])
def test_other_lengths_are_refused(length):
    with pytest.raises(ValueError, match=f"returned {length}"):
        SpeedRewardWrapper(Returns(*range(length))).step(0)


def test_the_scale_sets_the_bonus_and_the_stated_maximum():
    env = Returns(0, 1.0, False, False, {"speed": 4})
    assert SpeedRewardWrapper(env).theoretical_max_per_step() == 2.0
    assert SpeedRewardWrapper(env, 0.5).theoretical_max_per_step(max_speed=4) == 3.0
    assert SpeedRewardWrapper(env, 0.5).step(0)[1] == 3.0
