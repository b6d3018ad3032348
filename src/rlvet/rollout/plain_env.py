"""Shows the context's instance as a plain, well-behaved environment, for learners and searches.

Every step is still recorded and watched, so they carry the episode rules wherever they get to.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from rlvet.adapters.base import StepResult
from rlvet.core.episode import Ending, Episode
from rlvet.core.rewards import as_float
from rlvet.rollout.context import RuleContext
from rlvet.rollout.fast_path import stepper
from rlvet.rollout.goal import Goal
from rlvet.rollout.masks import legalise, usable_mask
from rlvet.rollout.sampling import no_op

_LARGEST_REWARD = 1e100  # Sums and squares of larger ones overflow.


class PlainEnv:
    """A failed call or an unusable reward spoils the episode, which then ends as truncated."""

    def __init__(self, context: RuleContext, horizon: int, goal: Goal | None = None) -> None:
        self._session, self._goal = context.session, goal
        self.observation_space, self.action_space = context.observation_space, context.action_space
        self.time_limit, self.repeatable = context.traits.time_limit, context.traits.repeatable
        self.episode_length = context.traits.episode_length
        self.has_goal, self.goal_is_cheap = goal is not None, bool(goal and goal.is_cheap)
        self.spoiled = False
        self.has_cut_an_episode = False  # To avoid another fault, or to fit in memory.
        self._whole = bool(goal and not goal.is_cheap)
        self._horizon = context.horizon(horizon, whole=self._whole)
        self._episode = Episode(None)
        self._is_plain = context.traits.is_plain and not self._whole
        self._step: Callable[[Any], StepResult | None] = self._careful_step
        self._steps_left = 0
        # What a spoiled episode shows in place of a result.
        self._last: StepResult = (None, 0.0, False, False, {})
        for name in ("reward_range", "discount_factor"):
            setattr(
                self,
                name,
                getattr(context.adapter.env, name, getattr(context.adapter.inner, name, None)),
            )

    @property
    def guesses_weights(self) -> bool:
        """Whether the reward is a vector's sum, with weights that the user did not give."""
        return self._session.adapter.guesses_weights

    def reset(self, *, seed: int | None) -> tuple[Any, Mapping[str, Any]]:
        session = self._session
        quick = self._is_plain and session.is_warm
        self._episode = session.reset(seed, whole=self._whole, global_seed=None if quick else 0)
        self._step = stepper(session, self._episode) if quick else self._careful_step
        self._steps_left, self.spoiled = self._horizon, self._episode.fault is not None
        if not self.spoiled:
            observation, info = session.returned
            self._last = observation, 0.0, False, False, info if isinstance(info, dict) else {}
        elif self._last[0] is None:
            self._last = no_op(self.observation_space), *self._last[1:]
        return self._last[0], self._last[4]

    def step(self, action: Any) -> StepResult:
        row = None if self.spoiled else self._step(action)
        self._steps_left -= 1
        if row is not None:
            observation, reward, terminated, truncated, info = row
            is_tidy = (
                terminated is False is truncated and type(reward) is float and type(info) is dict
            )
            if not (is_tidy and self._steps_left > 0):
                ending = self._episode.ending
                terminated = ending is Ending.TERMINATED
                truncated = not terminated and (ending is Ending.TRUNCATED or self._steps_left <= 0)
                self.has_cut_an_episode |= truncated and ending is Ending.CONTINUES
                reward, info = as_float(reward), info if isinstance(info, dict) else {}
                row = observation, reward, terminated, truncated, info
            if -_LARGEST_REWARD < reward < _LARGEST_REWARD:
                self._last = row
                return row
        self.spoiled = True
        return self._last[0], 0.0, False, True, self._last[4]

    def _careful_step(self, action: Any) -> StepResult | None:
        masks = self._episode.masks
        if masks[-1] is not None:
            action = legalise(self.action_space, action, masks[-1], len(masks))
        return self._session.step(action)

    def action_masks(self) -> Any:
        return self._episode.masks[-1] if self._episode.masks else None

    def mask(self) -> np.ndarray | None:
        """Which of the discrete actions are allowed now, if the environment says."""
        raw = self.action_masks()
        if raw is None or not isinstance(self.action_space, spaces.Discrete):
            return None
        parts = usable_mask(self.action_space, raw)
        return parts[0] if parts and parts[0].any() else None

    def goal(self) -> float:
        """The goal of the episode as it stands, or NaN if it is not available now."""
        if self._goal is None or self.spoiled:
            return math.nan
        return self._goal.of(self._episode, self._last[4])
