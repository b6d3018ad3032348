"""A kinematic car on a closed track, with the actions, `info` and rewards of gym-donkeycar.

The track is two straights joined by two half circles, to be driven anticlockwise. `info["laps"]`
is the signed, fractional progress round it, which is what its users want. There are three rewards:

- "earlier": speed * (1 - cte / max_cte). The cte is signed, so the left edge pays double.
- "speed": DonkeyCar's base reward under `SpeedRewardWrapper`.
- "progress": metres gained along the centre line.

Known answer: the first two do not depend on the direction of travel, so a car that turns round
loses only what the turn costs. The third sums to the laps times the length of a lap.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np

from rlvet.wrappers import with_speed_bonus

REWARDS = ("earlier", "speed", "progress")

# Metres, seconds and radians.
STRAIGHT, BEND_RADIUS, MAX_CTE = 60.0, 25.0, 8.0
HALF_LAP = STRAIGHT + math.pi * BEND_RADIUS
LAP = 2 * HALF_LAP
WHEELBASE, FULL_LOCK = 1.0, math.radians(25)
TOP_SPEED, SPEED_LAG = 10.0, 1.0
DT, TIME_LIMIT = 0.1, 500
LOOK_AHEAD = 5.0

PIXELS_PER_METRE = 4
VIEW_HALF_WIDTH, VIEW_HALF_HEIGHT = 68, 38
GRASS, ROAD, PAINT = (86, 140, 84), (70, 70, 76), (235, 235, 235)
TRAIL, CAR, NOSE = (250, 200, 60), (220, 50, 47), (255, 255, 255)


def locate(x: float, y: float) -> tuple[float, float, float]:
    """Return the distance along the centre line, the distance to its right, and its heading.

    The origin is the middle of the infield, and the start line is halfway along the lower straight.
    """
    # The second half of the lap is the first, turned through 180 degrees.
    second_half = x < -STRAIGHT / 2 or (x <= STRAIGHT / 2 and y > 0)
    if second_half:
        x, y = -x, -y
    if x <= STRAIGHT / 2:
        along, cte, heading = x, -y - BEND_RADIUS, 0.0
    else:
        heading = math.atan2(x - STRAIGHT / 2, -y)
        along = STRAIGHT / 2 + BEND_RADIUS * heading
        cte = math.hypot(x - STRAIGHT / 2, y) - BEND_RADIUS
    return (along + HALF_LAP * second_half) % LAP, cte, heading + math.pi * second_half


class DonkeyTrackEnv(gym.Env):
    """Action: steering (-1 is full left, 1 full right) and throttle (0 to 1).

    Observation, in place of the camera image: cte / max_cte, the sine and cosine of the angle
    from the track's direction to the car's nose, speed / top speed, and whether there is a bend
    just ahead of the car.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / DT)}

    def __init__(self, reward: str = "speed", render_mode: str | None = None) -> None:
        if reward not in REWARDS:
            raise ValueError(f"reward must be one of {', '.join(REWARDS)}, not {reward!r}.")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
        self.reward_name, self.render_mode = reward, render_mode
        self.action_space = gym.spaces.Box(
            np.array([-1, 0], np.float32), np.array([1, 1], np.float32)
        )
        self.observation_space = gym.spaces.Box(
            np.array([-2, -1, -1, 0, 0], np.float32), np.array([2, 1, 1, 1, 1], np.float32)
        )
        self._scenery: np.ndarray | None = None
        self._park(cte=0.0, yaw=0.0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._park(self.np_random.uniform(-0.5, 0.5), self.np_random.uniform(-0.05, 0.05))
        return self._observe(), self._info()

    def _park(self, cte: float, yaw: float) -> None:
        # Just past the line, so that moving off is not a crossing.
        self._x, self._y, self._yaw = 1.0, -BEND_RADIUS - cte, yaw
        self._along, self._cte, self._track_heading = locate(self._x, self._y)
        self._speed = self._yaw_rate = self._progress = self._last_lap_time = 0.0
        self._velocity = self._acceleration = (0.0, 0.0, 0.0)
        self._steps = self._lap_count = self._lap_started = 0
        self._path: list[tuple[float, float]] = []

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        steer = min(max(float(action[0]), -1.0), 1.0)
        throttle = min(max(float(action[1]), 0.0), 1.0)
        self._drive(steer, throttle)
        self._steps += 1

        before = self._along
        self._along, self._cte, self._track_heading = locate(self._x, self._y)
        gained = math.remainder(self._along - before, LAP)
        self._progress += gained
        # The simulator counts a crossing of the line whichever way the car is going.
        if abs(self._along - before) > HALF_LAP:
            self._lap_count += 1
            self._last_lap_time = (self._steps - self._lap_started) * DT
            self._lap_started = self._steps

        off_track = abs(self._cte) > MAX_CTE
        reward = -1.0 if off_track else self._reward(gained)
        return self._observe(), reward, off_track, self._steps >= TIME_LIMIT, self._info()

    def render(self) -> Any:
        """The track from above, with the car and its path so far."""
        if self.render_mode is None:
            return None
        if self._scenery is None:
            self._scenery = _draw_scenery()
        frame = self._scenery.copy()
        for x, y in self._path:
            _dot(frame, x, y, 1, TRAIL)
        _dot(frame, self._x, self._y, 4, CAR)
        _dot(frame, self._x + math.cos(self._yaw), self._y + math.sin(self._yaw), 2, NOSE)
        return frame

    def _drive(self, steer: float, throttle: float) -> None:
        """The bicycle model, with a speed that lags behind the throttle."""
        self._speed += (TOP_SPEED * throttle - self._speed) * DT / SPEED_LAG
        self._yaw_rate = -self._speed * math.tan(FULL_LOCK * steer) / WHEELBASE
        self._yaw = math.remainder(self._yaw + self._yaw_rate * DT, math.tau)
        vx, vy = self._speed * math.cos(self._yaw), self._speed * math.sin(self._yaw)
        self._acceleration = ((vx - self._velocity[0]) / DT, 0.0, (vy - self._velocity[2]) / DT)
        self._velocity = (vx, 0.0, vy)
        self._x += vx * DT
        self._y += vy * DT
        if self.render_mode is not None:
            self._path.append((self._x, self._y))

    def _reward(self, gained: float) -> float:
        if self.reward_name == "progress":
            return gained
        if self.reward_name == "earlier":
            return self._speed * (1 - self._cte / MAX_CTE)
        # The car neither slides nor has a reverse gear, so its forward velocity is its speed.
        return with_speed_bonus((1 - abs(self._cte) / MAX_CTE) * self._speed, self._speed)

    def _observe(self) -> np.ndarray:
        angle = self._yaw - self._track_heading
        bend_ahead = abs(self._x + LOOK_AHEAD * math.cos(self._yaw)) > STRAIGHT / 2
        cte = min(max(self._cte / MAX_CTE, -2.0), 2.0)
        return np.array(
            [cte, math.sin(angle), math.cos(angle), self._speed / TOP_SPEED, bend_ahead], np.float32
        )

    def _info(self) -> dict[str, Any]:
        # The simulator's triples have y pointing up, so the ground is their x and z.
        return {
            "cte": self._cte,
            "speed": self._speed,
            "forward_vel": self._speed,
            "hit": "none",
            "lap_count": self._lap_count,
            "last_lap_time": self._last_lap_time,
            "lidar": [],
            "pos": (self._x, 0.0, self._y),
            "vel": self._velocity,
            "accel": self._acceleration,
            "gyro": (0.0, -self._yaw_rate, 0.0),
            "car": (0.0, 0.0, (90 - math.degrees(self._yaw)) % 360),
            "laps": self._progress / LAP,
        }


def _draw_scenery() -> np.ndarray:
    x, y = np.meshgrid(
        np.arange(-VIEW_HALF_WIDTH, VIEW_HALF_WIDTH, 1 / PIXELS_PER_METRE),
        np.arange(VIEW_HALF_HEIGHT, -VIEW_HALF_HEIGHT, -1 / PIXELS_PER_METRE),
    )
    off_centre = np.abs(np.hypot(np.maximum(np.abs(x) - STRAIGHT / 2, 0), y) - BEND_RADIUS)
    on_road = off_centre <= MAX_CTE
    scenery = np.full((*x.shape, 3), GRASS, np.uint8)
    scenery[on_road] = ROAD
    scenery[(off_centre < 0.15) | (on_road & (np.abs(x) < 0.4) & (y < 0))] = PAINT
    return scenery


def _dot(frame: np.ndarray, x: float, y: float, radius: int, colour: tuple[int, int, int]) -> None:
    row = round((VIEW_HALF_HEIGHT - y) * PIXELS_PER_METRE)
    column = round((VIEW_HALF_WIDTH + x) * PIXELS_PER_METRE)
    frame[row - radius : row + radius, column - radius : column + radius] = colour
