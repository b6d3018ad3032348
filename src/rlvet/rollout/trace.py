"""Writes an episode's steps as lines of text."""

import math

from rlvet.core.episode import Episode
from rlvet.core.multi_agent import MultiAgentEpisode
from rlvet.core.tools import Refusal, written
from rlvet.core.wording import show
from rlvet.rollout.multi_agent_trace import turn_line
from rlvet.rollout.tool_session import ToolEpisode, score_of

_LONGEST_REPLY = 300


def step_line(episode: Episode, step: int) -> str:
    """Describe `reset` (step 0) or one step, including one that failed."""
    if isinstance(episode, ToolEpisode):
        return _call_line(episode, step)
    if isinstance(episode, MultiAgentEpisode):
        return turn_line(episode, step)
    if step == 0:
        start = f"reset(seed={episode.seed})"
    else:
        start = f"step {step}: action {show(episode.actions[step - 1])}"
    if step >= len(episode.observations):
        return f"{start} -> failed"
    parts = [f"observation {show(episode.observations[step])}"]
    if step:
        parts.append(f"reward {show(episode.rewards[step - 1])}")
        for name, flags in (
            ("terminated", episode.terminations),
            ("truncated", episode.truncations),
        ):
            if (flag := show(flags[step - 1])) != "False":
                parts.append(name if flag == "True" else f"{name} {flag}")
    return f"{start} -> {', '.join(parts)}"


def _call_line(episode: Episode, step: int) -> str:
    action = episode.actions[step - 1] if step else None
    start = f"step {step}: {written(action)}" if step else f"reset(seed={episode.seed})"
    if step >= len(episode.observations):
        return f"{start} -> failed"
    if step and action is None:
        total = score_of(episode)
        return f"{start} -> score {show(episode.rewards[-1] if math.isnan(total) else total)}"
    reply = episode.observations[step]
    text = repr(reply[:_LONGEST_REPLY]) + "..." * (len(reply) > _LONGEST_REPLY)
    parts = [f"raised {reply.kind}: {text}" if isinstance(reply, Refusal) else text]
    if step and episode.rewards[step - 1]:
        parts.append(f"reward {show(episode.rewards[step - 1])}")
    if step and episode.terminations[step - 1]:
        parts.append("done")
    return f"{start} -> {', '.join(parts)}"


def last_steps(episode: Episode, step: int, most: int = 10) -> tuple[str, ...]:
    return tuple(step_line(episode, index) for index in range(max(0, step + 1 - most), step + 1))
