"""Writes an episode's steps as lines of text."""

from rlvet.core.episode import Episode
from rlvet.kinds.registry import handler_for


def step_line(episode: Episode, step: int) -> str:
    """Describe `reset` (step 0) or one step, including one that failed."""
    return handler_for(episode.kind).step_format.line(episode, step)


def last_steps(episode: Episode, step: int, most: int = 10) -> tuple[str, ...]:
    return tuple(step_line(episode, index) for index in range(max(0, step + 1 - most), step + 1))
