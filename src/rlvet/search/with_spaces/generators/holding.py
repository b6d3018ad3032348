"""Looks, on each seed, for a payment that goes on while nothing changes.

Where the task differs by seed, no policy that the search could find reaches the first payment every
time. A trained one would, so here it is reached by retrying.
"""

from typing import Any

import numpy as np

from rlvet.search.with_spaces.player import SpacePlayer, Trajectory
from rlvet.search.with_spaces.policies import OpenLoopPolicy, RandomPolicy, SpacePolicy

METHOD = "holding what pays"
_TRIES, _HELD = 6, 3  # Random episodes for a seed, and steps for which an action is held.


class HoldWhatPays(SpacePolicy):
    description = "reaching one payment, by retrying each seed, and then holding an action"

    def __init__(self, player: SpacePlayer) -> None:
        view = player.actions
        self._actions = list(view.palette) if view.neutral is None else [view.neutral]
        self._current: SpacePolicy = RandomPolicy(view, player.rng)
        self._random, self._plans = self._current, dict[int, OpenLoopPolicy | None]()

    @property
    def has_found_any(self) -> bool:
        return any(self._plans.values())

    def prepare(self, player: SpacePlayer, seed: int) -> None:
        if seed not in self._plans:
            self._plans[seed] = self._plan(player, seed)
        self._current = self._plans[seed] or self._random

    def reset(self) -> None:
        self._current.reset()

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        return self._current.act(observation, mask)

    def _plan(self, player: SpacePlayer, seed: int) -> OpenLoopPolicy | None:
        for _ in range(_TRIES):
            player.play(self._random, seed, walk := Trajectory())
            first = next((step for step, paid in enumerate(walk.rewards[:-1], 1) if paid > 0), None)
            if first is None:
                continue
            for action in self._actions:
                plan = OpenLoopPolicy(player.actions, walk.actions[:first], [action])
                player.play(plan, seed, held := Trajectory(), stop=first + _HELD)
                is_paid = sum(paid > 0 for paid in held.rewards[first:]) == _HELD
                if is_paid and held.keys[-1] == held.keys[-2]:
                    self._actions.sort(key=lambda each: each is not action)
                    return plan
            return None
        return None
