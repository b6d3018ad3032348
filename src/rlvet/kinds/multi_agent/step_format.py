"""Writes a step by agent, with only the actions that were sent."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from rlvet.core.episode import Ending, Episode
from rlvet.core.multi_agent import ByAgent, as_joint, is_set
from rlvet.core.wording import count, listing, show
from rlvet.kinds.step_format import StepFormat, Write

_MOST_AGENTS = 4


class TurnFormat(StepFormat):
    def line(self, episode: Episode, step: int) -> str:
        episode = as_joint(episode)
        start = f"reset(seed={episode.seed})"
        if step:
            sent = (
                episode.turns[step].actions if step < len(episode.turns) else _sent(episode, step)
            )
            start = f"step {step}: actions {show(sent)}"
        if step >= len(episode.turns):
            return f"{start} -> failed"
        turn = episode.turns[step]
        parts = [f"observations {show(turn.observations)}"]
        if step:
            parts.append(f"rewards {show(turn.rewards)}")
        for ending, flags in (
            (Ending.TERMINATED, turn.terminations),
            (Ending.TRUNCATED, turn.truncations),
        ):
            if agents := [show(agent) for agent, flag in flags.items() if is_set(flag)]:
                parts.append(f"{ending.name.lower()} {listing(agents)}")
        if not step or turn.endings or turn.listed != episode.turns[step - 1].listed:
            parts.append(f"env.agents {show([*turn.listed])}")
        return f"{start} -> {', '.join(parts)}"

    def last_action(self, episode: Episode, write: Write) -> str:
        return _by_agent(_sent(episode, len(episode.actions)), write)

    def observation(self, observation: Any, write: Write) -> str:
        return _by_agent(observation, write)

    def last_reward(self, episode: Episode, write: Write) -> str:
        return _by_agent(as_joint(episode).turns[-1].rewards, write)


def _sent(episode: Episode, step: int) -> ByAgent:
    """The record covers the whole roster, but only some agents were asked to act."""
    assert episode.agents
    joint = episode.actions[step - 1]
    return {agent: joint[agent] for agent in episode.agents[step - 1] if agent in joint}


def _by_agent(values: Mapping[Any, Any], write: Write) -> str:
    lines = [f"{agent}: {write(value)}" for agent, value in islice(values.items(), _MOST_AGENTS)]
    if others := len(values) - len(lines):
        lines.append(f"and {count(others, 'more agent')}")
    return "\n".join(lines)
