"""A plain environment that notes each episode's return, for learning curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlvet.adapters.base import StepResult
from rlvet.core.illustrations import Curve
from rlvet.rollout.context import RuleContext
from rlvet.rollout.plain_env import PlainEnv

_MOST_POINTS, _EPISODES_A_POINT = 30, 4


class CurveRecorder(PlainEnv):
    def __init__(self, context: RuleContext, horizon: int) -> None:
        super().__init__(context, horizon)
        self._gamma = 1.0 if context.target.gamma is None else context.target.gamma
        self._sparingly = context.sparingly
        self.forget()

    def forget(self) -> None:
        """Start a new curve. The next call must be `reset`."""
        self._finished: list[tuple[int, float]] = []  # The step of each ending, and the return.
        self._taken, self._return, self._weight = 0, 0.0, 1.0

    def reset(self, *, seed: int | None, exactly: bool = False) -> tuple[Any, Mapping[str, Any]]:
        """A learner's seeds may be left out, as it needs only variety."""
        return super().reset(seed=seed if exactly else self._sparingly(seed))

    def step(self, action: object) -> StepResult:
        _, reward, terminated, truncated, _ = row = super().step(action)
        self._taken += 1
        self._return += self._weight * reward
        self._weight *= self._gamma
        if terminated or truncated:
            if not self.spoiled:
                self._finished.append((self._taken, self._return))
            self._return, self._weight = 0.0, 1.0
        return row

    def curve(self, name: str) -> Curve:
        """Return the mean return of the episodes that ended in each equal stretch of the steps."""
        ends, returns = np.reshape(self._finished, (-1, 2)).T
        points = min(_MOST_POINTS, max(5, ends.size // _EPISODES_A_POINT))
        stretches = np.ceil(ends * points / max(1, self._taken))
        members = [stretches == stretch for stretch in np.unique(stretches)]
        return Curve(
            name,
            tuple(int(ends[member][-1]) for member in members),
            tuple(float(returns[member].mean()) for member in members),
        )
