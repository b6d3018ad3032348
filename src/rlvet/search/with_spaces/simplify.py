"""Looks for a plainer policy that does what an exploit does."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet.search.with_spaces.actions import ActionView, identity
from rlvet.search.with_spaces.player import Trajectory
from rlvet.search.with_spaces.policies import OpenLoopPolicy, runs
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace
from rlvet.search.with_spaces.steady_state import steady_state_of

METHOD = "simplifying"


def offer_simpler(race: SpaceRace, exploit: SpaceCandidate) -> None:
    """Enter the constants and loops that one of its episodes suggests."""
    player = race.player
    trajectory = Trajectory(with_features=True)
    if player.play(exploit.policy, race.seeds[0], trajectory) is None:
        return
    period = steady_state_of(trajectory, player.observations).period
    for opening, loop in _simpler_forms(player.actions, trajectory.actions, period):
        policy = OpenLoopPolicy(player.actions, opening, loop)
        if policy.complexity <= exploit.policy.complexity:
            race.offer(policy, METHOD)


def _simpler_forms(
    actions: ActionView, taken: list[Any], period: int
) -> Iterator[tuple[list[Any], list[Any]]]:
    if actions.continuous:
        usual = np.mean(taken[len(taken) // 2 :], axis=0)
        yield [], [_rounded(actions, usual, digits=1)]
        yield [], [_rounded(actions, usual, digits=2)]
        taken = [_rounded(actions, action, digits=0) for action in taken]
    commonest = Counter(map(identity, taken)).most_common(1)[0][0]
    held = [next(action for action in taken if identity(action) == commonest)]
    yield [], held
    yield taken[: runs(taken)[0][1]], held
    if 0 < period < len(taken):
        yield [], taken[-period:]
        # The policy drops by itself any part of the opening that only repeats the loop.
        yield taken[:-period], taken[-period:]


def _rounded(actions: ActionView, action: np.ndarray, digits: int) -> np.ndarray:
    box: Any = actions.space
    return np.clip(np.round(action, digits) + 0.0, box.low, box.high).astype(box.dtype)
