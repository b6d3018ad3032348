"""Writes an episode's steps as lines of text."""

from rlvet.core.episode import Episode
from rlvet.core.wording import show


def step_line(episode: Episode, step: int) -> str:
    """Describe `reset` (step 0) or one step, including one that failed."""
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


def last_steps(episode: Episode, step: int, most: int = 10) -> tuple[str, ...]:
    return tuple(step_line(episode, index) for index in range(max(0, step + 1 - most), step + 1))
