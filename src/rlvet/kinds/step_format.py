"""How a step is written for a person to read."""

from collections.abc import Callable
from typing import Any

from rlvet.core.episode import Episode
from rlvet.core.wording import show

Write = Callable[[Any], str]  # Turns one value into text of a bounded length.


class StepFormat:
    """Writes a step as one line of a trace, or as the three cells of a transcript's row."""

    def line(self, episode: Episode, step: int) -> str:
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

    def last_action(self, episode: Episode, write: Write) -> str:
        return write(episode.actions[-1])

    def observation(self, observation: Any, write: Write) -> str:
        return write(observation)

    def last_reward(self, episode: Episode, write: Write) -> str:
        return write(episode.rewards[-1])
