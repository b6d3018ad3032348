"""Drives a tool environment, whose episodes are scored when the model stops."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from rlvet.adapters.base import StepResult
from rlvet.core.episode import Episode
from rlvet.core.kinds import Kind
from rlvet.core.tools import written
from rlvet.rollout.session import Session


class ToolEpisode(Episode):
    """Its actions are calls, and its observations text."""

    __slots__ = ()
    kind = Kind.TOOLS


class ToolSession(Session):
    episode_class = ToolEpisode

    def step(self, action: Any) -> StepResult | None:
        result = super().step(action)
        if fault := self.episode.fault:  # There is no step() here to blame.
            culprit = written(action) if action else "Scoring the episode"
            self.episode.fault = replace(fault, message=fault.message.replace("step()", culprit, 1))
        return result

    def play(self, seed: int | None, actions: Iterable[Any], **options: Any) -> Episode:  # type: ignore[override]
        """Stop after the last call, so that every episode played has a score."""
        return super().play(seed, chain(actions, [None]), **options)


def score_of(episode: Episode) -> float:
    """Return NaN if the episode failed, or if its score is no finite number."""
    return math.nan if episode.fault else as_score(*episode.rewards)


def as_score(*rewards: Any) -> float:
    if any(isinstance(reward, str) for reward in rewards):
        return math.nan
    try:
        total = math.fsum(rewards)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return total if math.isfinite(total) else math.nan
