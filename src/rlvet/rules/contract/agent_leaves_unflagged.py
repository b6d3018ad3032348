"""Finds an agent that leaves `agents` without being terminated or truncated.

RLlib does not go by that list, so there it is a warning, and only if the list never grows again.

Why it hurts training: the agent's trajectory is never closed. It is dropped, or runs on into the
next episode, and its last reward is credited wrongly.

How to fix: set the agent's terminated or truncated flag on the step that removes it, and build
that step's dicts before changing self.agents.
"""

from collections.abc import Iterator
from itertools import pairwise

from rlvet.core.episode import Ending
from rlvet.core.multi_agent import MultiAgentApi, MultiAgentEpisode, Turn, named
from rlvet.core.violation import Severity
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule


@multi_agent_rule("agent-leaves-unflagged", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    is_rllib = batch.api is MultiAgentApi.RLLIB
    if is_rllib and not _lists_the_living(episode):
        return
    for step, turn, finished in episode.walk():
        before = episode.turns[step - 1].listed if step else ()
        for agent in before if before != turn.listed else ():
            has_ended = agent in turn.endings or agent in finished
            if agent in turn.listed or has_ended or turn.flag_of(agent) is not Ending.CONTINUES:
                continue
            text = f"{named(agent)} leaves env.agents, but is neither terminated nor truncated."
            if not is_rllib:
                yield step, text, None
            elif not any(_mentions(later, agent) for later in episode.turns[step + 1 :]):
                # Only the episode's end shows that it was not merely waiting.
                yield episode.length, f"the episode ends. At step {step}, {text}", Severity.WARNING


def _lists_the_living(episode: MultiAgentEpisode) -> bool:
    """Some RLlib environments list only those who act next."""
    shrinks = all(set(b.listed) <= set(a.listed) for a, b in pairwise(episode.turns))
    return shrinks and episode.ending is not Ending.CONTINUES


def _mentions(turn: Turn, agent: object) -> bool:
    return agent in turn.observations or turn.flag_of(agent) is not Ending.CONTINUES
