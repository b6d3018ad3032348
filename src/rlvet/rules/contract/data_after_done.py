"""Finds data for an agent that has already terminated or been truncated.

In RLlib, an observation, reward or info for it is an error, while repeating its flags is allowed.
In PettingZoo, an agent that comes back into `agents` is an error, and other data is a warning.

Why it hurts training: the agent's trajectory is closed. RLlib stops with an error, and other
trainers drop the data or start a false episode from it.

How to fix: give an agent its last observation and reward on the step that sets its flag, and leave
it out of every dict after that. An agent that returns needs a new id.
"""

from collections.abc import Iterator

from rlvet.core.multi_agent import MultiAgentApi, MultiAgentEpisode, Turn, named
from rlvet.core.violation import Severity
from rlvet.core.wording import listing
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule


@multi_agent_rule("data-after-done", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    is_rllib = batch.api is MultiAgentApi.RLLIB
    for step, turn, finished in episode.walk():
        for agent, end in finished.items():
            if not is_rllib and agent in episode.turns[step - 1].listed:
                continue  # It never left, which is another rule's finding.
            since = f"though it finished at step {end}"
            if not is_rllib and (agent in turn.listed or agent in turn.endings):
                yield step, f"{named(agent)} is back in env.agents, {since}.", None
            elif given := _given(turn, agent, is_rllib):
                severity = None if is_rllib else Severity.WARNING
                yield step, f"{named(agent)} gets {listing(given)}, {since}.", severity


def _given(turn: Turn, agent: object, is_rllib: bool) -> list[str]:
    # RLlib reads an agent's info only along with something else of that agent's.
    reads_info = is_rllib and (agent in turn.terminations or agent in turn.truncations)
    values = {
        "an observation": turn.observations.get(agent),
        "a reward": turn.rewards.get(agent),
        "an info": turn.infos.get(agent) if reads_info else None,
    }
    return [name for name, value in values.items() if value is not None]
