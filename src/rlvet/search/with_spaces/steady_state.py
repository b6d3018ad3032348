"""Reads from one episode what a policy settles into: standing still, or going round a cycle."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlvet.search.with_spaces.actions import identity
from rlvet.search.with_spaces.observations import ObservationView
from rlvet.search.with_spaces.player import Trajectory

LONGEST_PERIOD = 100
STILL = 0.05  # In standard deviations of the features under random play.
MOSTLY = 0.9


@dataclass(frozen=True)
class SteadyState:
    """The second half of an episode."""

    period: int  # 1 when it stands still, and 0 when it does not repeat itself.
    exact: bool  # Whether the observations recur exactly.
    to_and_fro: bool  # Whether the cycle undoes itself, as opposed to going round.
    reward_rate: float
    frozen_from: int | None  # The step after which the observation never changes again.
    last_actions: list[Any]  # Of one period.


def steady_state_of(trajectory: Trajectory, observations: ObservationView) -> SteadyState:
    half = len(trajectory.actions) // 2
    keys, rate = trajectory.keys[half:], float(np.mean(trajectory.rewards[half:]))
    changes = [
        i for i in range(1, len(trajectory.keys)) if trajectory.keys[i] != trajectory.keys[i - 1]
    ]
    settled = changes[-1] if changes else 0
    frozen_from = settled if settled <= half else None

    if period := _exact_period(keys):
        retraces = period > 1 and len(set(keys[-period:])) <= period / 2 + 1
        return SteadyState(period, True, retraces, rate, frozen_from, trajectory.actions[-period:])
    if observations.size and not observations.granular:
        period = _rough_period(observations.standardised(trajectory.features[half:]))
    swings, last = (
        period > 1 and _swings(trajectory.actions[half:]),
        len(trajectory.actions) - period,
    )
    return SteadyState(period, False, swings, rate, frozen_from, trajectory.actions[last:])


def _exact_period(keys: Sequence[Hashable]) -> int:
    for period in range(1, min(len(keys) // 2, LONGEST_PERIOD) + 1):
        matches = sum(a == b for a, b in zip(keys, keys[period:], strict=False))
        if matches >= MOSTLY * (len(keys) - period):
            return period
    return 0


def _rough_period(states: np.ndarray) -> int:
    """The first lag at which the states come back much nearer than they had moved apart."""
    if len(states) < 6:
        return 0
    if states.std(axis=0).max() < STILL:
        return 1
    lags = range(1, min(len(states) // 2, LONGEST_PERIOD) + 1)
    gaps = [float(np.linalg.norm(states[lag:] - states[:-lag], axis=1).mean()) for lag in lags]
    for index in range(1, len(gaps) - 1):
        if gaps[index] <= gaps[index + 1] and gaps[index] < 0.5 * max(gaps[:index]):
            return index + 1
    return 0


def _swings(actions: list[object]) -> bool:
    """Whether the action keeps reversing, which tells weaving from driving in circles."""
    if isinstance(actions[0], np.ndarray):
        values = np.array(actions, float).reshape(len(actions), -1)
        return bool((values.std(axis=0) > np.abs(values.mean(axis=0))).any())
    return len(set(map(identity, actions))) == 2
