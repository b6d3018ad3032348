"""Finds a live agent that is left out of what a step returns.

PettingZoo gives every live agent a reward and both flags, and in Parallel form an observation and
an info too; a missing info is a warning. RLlib needs a reward for an agent that acts and is
observed on the same step. It counts a reward of None as 0, which is a warning.

Why it hurts training: trainers and converters look each live agent up, and stop at the gap.

How to fix: build every dict over all the agents that were live when the step began, with a reward
of 0 where there is nothing to pay.
"""

from collections.abc import Iterator

from rlvet.core.multi_agent import MultiAgentApi, MultiAgentEpisode, Turn, named
from rlvet.core.violation import Severity
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule

_NAMES = {
    "rewards": "reward",
    "terminations": "terminated flag",
    "truncations": "truncated flag",
    "observations": "observation",
    "infos": "info",
}


@multi_agent_rule("missing-agent-data", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    for step, turn, finished in episode.walk():
        for column, agents in _due(batch.api, turn, episode.turns[step - 1] if step else None):
            given = getattr(turn, column)
            for agent in agents:
                if agent not in given and agent not in finished:
                    severity = Severity.WARNING if column == "infos" else None
                    yield step, f"{named(agent)} is live, but gets no {_NAMES[column]}.", severity
        if batch.api is MultiAgentApi.RLLIB:
            for agent in (agent for agent in turn.actions if turn.rewards.get(agent, 0) is None):
                yield step, f"{named(agent)} acts, but its reward is None.", Severity.WARNING


def _due(api: MultiAgentApi, turn: Turn, before: Turn | None) -> Iterator[tuple[str, list[object]]]:
    if api is MultiAgentApi.RLLIB:
        yield "rewards", [agent for agent in turn.actions if agent in turn.observations]
        return
    if before and not turn.actions:
        return  # Play could not go on, and the environment was not called.
    if before:
        # One that left without a flag is another rule's finding.
        stayed = [a for a in before.listed if a in turn.listed or a in turn.endings]
        yield from ((column, stayed) for column in ("rewards", "terminations", "truncations"))
    if api is MultiAgentApi.PARALLEL:
        live = [agent for agent in turn.listed if agent not in turn.endings]
        yield from ((column, live) for column in ("observations", "infos"))
