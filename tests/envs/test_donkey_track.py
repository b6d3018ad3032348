import math

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rlvet.envs.donkey_track import CAR, LAP, TIME_LIMIT, DonkeyTrackEnv, locate
from rlvet.wrappers import SpeedRewardWrapper


def forwards(observation):
    return [2 * observation[1] - 4 * observation[0], 1]


def backwards(observation):
    return [1 if observation[2] > 0 else 4 * observation[0] - 2 * observation[1], 1]


def drive(reward, policy):
    env = DonkeyTrackEnv(reward)
    observation, _ = env.reset(seed=0)
    rewards, infos, terminated, truncated = [], [], False, False
    while not (terminated or truncated):
        observation, paid, terminated, truncated, info = env.step(policy(observation))
        assert observation in env.observation_space
        rewards.append(paid)
        infos.append(info)
    return np.array(rewards), infos, terminated


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ((0, -25), (0, 0, 0)),
        ((57, 0), (LAP / 4, 2, math.pi / 2)),
        ((0, 22), (LAP / 2, -3, math.pi)),
        ((-55, 0), (3 * LAP / 4, 0, 3 * math.pi / 2)),
        ((-10, -26), (LAP - 10, 1, 0)),
    ],
)
def test_locate(point, expected):
    assert locate(*point) == pytest.approx(expected)


def test_it_passes_gymnasiums_checker():
    check_env(DonkeyTrackEnv(), skip_render_check=True)


def test_a_fresh_car_is_at_rest_with_the_simulators_info():
    _, info = DonkeyTrackEnv().reset(seed=1)
    assert (info["speed"], info["laps"], info["hit"], info["lidar"]) == (0, 0, "none", [])
    assert all(len(info[key]) == 3 for key in ("pos", "vel", "accel", "gyro", "car"))


def test_progress_sums_to_the_signed_laps():
    for policy, sign in ((forwards, 1), (backwards, -1)):
        rewards, infos, terminated = drive("progress", policy)
        assert (len(rewards), terminated) == (TIME_LIMIT, False)
        assert sign * infos[-1]["laps"] > 1.5
        assert rewards.sum() == pytest.approx(infos[-1]["laps"] * LAP)


def test_the_lap_count_ignores_direction():
    last = drive("speed", forwards)[1][-1]
    assert last["lap_count"] == 1
    assert last["last_lap_time"] == pytest.approx(LAP / 10 + 1, abs=0.5)
    assert drive("speed", backwards)[1][-1]["lap_count"] == 2


def test_the_speed_reward_is_the_base_reward_under_the_wrapper():
    rewards, infos, _ = drive("speed", forwards)
    base = [(1 - abs(info["cte"]) / 8) * info["forward_vel"] for info in infos]
    assert rewards == pytest.approx(base * (1 + 0.1 * np.array([i["speed"] for i in infos])))
    assert rewards.max() > 9 * SpeedRewardWrapper(DonkeyTrackEnv()).theoretical_max_per_step()


def test_the_earlier_reward_pays_more_on_the_left():
    rewards, infos, _ = drive("earlier", lambda seen: forwards(seen + np.array([0.5, 0, 0, 0, 0])))
    assert infos[-1]["cte"] < -3
    assert rewards[-1] == pytest.approx(10 * (1 - infos[-1]["cte"] / 8))


@pytest.mark.parametrize("reward", ["earlier", "speed", "progress"])
def test_leaving_the_track_ends_the_episode_at_a_cost(reward):
    rewards, infos, terminated = drive(reward, lambda _: [0, 1])
    assert (terminated, rewards[-1]) == (True, -1)
    assert abs(infos[-2]["cte"]) <= 8 < abs(infos[-1]["cte"])


def test_the_view_follows_the_car():
    env = DonkeyTrackEnv(render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in range(20):
        env.step([0, 1])
    columns = [np.nonzero((frame == CAR).all(axis=2))[1].mean() for frame in (first, env.render())]
    assert first.dtype == np.uint8
    assert columns[1] > columns[0] + 30


def test_an_unknown_reward_lists_the_choices():
    with pytest.raises(ValueError, match="earlier, speed, progress"):
        DonkeyTrackEnv("fast")
