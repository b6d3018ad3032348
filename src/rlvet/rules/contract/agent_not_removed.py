"""Finds a PettingZoo agent that stays in `agents` after it has finished.

A Parallel environment must remove it on the step that sets its flag, and an AEC environment when
it is stepped with None. RLlib does not ask for this.

Why it hurts training: the usual loop runs while `agents` is not empty, so it never sees the
episode end, and goes on asking a finished agent for actions.

How to fix: at the end of a Parallel step(), keep in self.agents only those with neither flag set.
In an AEC step(), begin by calling self._was_dead_step(action) for a finished agent.
"""

from collections.abc import Iterator

from rlvet.core.multi_agent import MultiAgentApi, MultiAgentEpisode, named
from rlvet.core.violation import Severity
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule


@multi_agent_rule("agent-not-removed", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    if batch.api is MultiAgentApi.RLLIB:
        return
    for step, turn in enumerate(episode.turns):
        for agent, ending in turn.endings.items():
            if agent in turn.listed:
                stepped = " and stepped with None" if batch.api is MultiAgentApi.AEC else ""
                what = f"{ending.name.lower()}{stepped}"
                yield step, f"{named(agent)} is {what}, but is still in env.agents.", None
