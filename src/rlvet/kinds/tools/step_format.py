"""Writes a step as a call and its reply."""

import math
from typing import Any

from rlvet.core.episode import Episode
from rlvet.core.tools import Refusal, written
from rlvet.core.wording import show
from rlvet.kinds.step_format import StepFormat, Write
from rlvet.kinds.tools.session import score_of

_LONGEST_REPLY = 300


class CallFormat(StepFormat):
    def line(self, episode: Episode, step: int) -> str:
        action = episode.actions[step - 1] if step else None
        start = f"step {step}: {written(action)}" if step else f"reset(seed={episode.seed})"
        if step >= len(episode.observations):
            return f"{start} -> failed"
        if step and action is None:
            total = score_of(episode)
            return f"{start} -> score {show(episode.rewards[-1] if math.isnan(total) else total)}"
        reply = episode.observations[step]
        text = repr(reply) if len(reply) <= _LONGEST_REPLY else f"{reply[:_LONGEST_REPLY]!r}..."
        parts = [_with_exception(reply, text)]
        if step and episode.rewards[step - 1]:
            parts.append(f"reward {show(episode.rewards[step - 1])}")
        if step and episode.terminations[step - 1]:
            parts.append("done")
        return f"{start} -> {', '.join(parts)}"

    def last_action(self, episode: Episode, write: Write) -> str:
        return write(written(episode.actions[-1]))

    def observation(self, observation: Any, write: Write) -> str:
        return write(_with_exception(observation, observation))


def _with_exception(reply: str, text: str) -> str:
    return f"raised {reply.kind}: {text}" if isinstance(reply, Refusal) else text
