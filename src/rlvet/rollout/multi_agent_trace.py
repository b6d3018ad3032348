"""Writes a multi-agent episode's steps as lines of text."""

from rlvet.core.episode import Ending
from rlvet.core.multi_agent import MultiAgentEpisode, is_set
from rlvet.core.wording import listing, show


def turn_line(episode: MultiAgentEpisode, step: int) -> str:
    """Describe `reset` (step 0) or one step, with only the actions that were sent."""
    start = f"reset(seed={episode.seed})"
    if step:
        assert episode.agents
        joint = episode.actions[step - 1]
        sent = {agent: joint[agent] for agent in episode.agents[step - 1] if agent in joint}
        sent = episode.turns[step].actions if step < len(episode.turns) else sent
        start = f"step {step}: actions {show(sent)}"
    if step >= len(episode.turns):
        return f"{start} -> failed"
    turn = episode.turns[step]
    parts = [f"observations {show(turn.observations)}"]
    parts += [f"rewards {show(turn.rewards)}"] * bool(step)
    for ending, flags in (
        (Ending.TERMINATED, turn.terminations),
        (Ending.TRUNCATED, turn.truncations),
    ):
        if agents := [show(agent) for agent, flag in flags.items() if is_set(flag)]:
            parts.append(f"{ending.name.lower()} {listing(agents)}")
    if not step or turn.endings or turn.listed != episode.turns[step - 1].listed:
        parts.append(f"env.agents {show([*turn.listed])}")
    return f"{start} -> {', '.join(parts)}"
