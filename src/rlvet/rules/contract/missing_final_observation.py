"""Finds an agent whose episode ends without a last observation.

It is an error when the agent is truncated, or when an AEC environment removes it before its last
turn. After termination it is a warning in PettingZoo. RLlib allows that, unless a truncation
applies as well.

Why it hurts training: a truncated agent's future is valued from that observation. RLlib stops with
an error. In an AEC environment, the last turn is also how the final reward reaches the agent.

How to fix: on the step that ends an agent's episode, return an observation for it, whoever's turn
it is. In an AEC environment, leave it in self.agents for _was_dead_step() to remove.
"""

from collections.abc import Iterator

from rlvet.core.episode import Ending
from rlvet.core.multi_agent import ALL, MultiAgentApi, MultiAgentEpisode, is_set, named
from rlvet.core.violation import Severity
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule


@multi_agent_rule("missing-final-observation", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    for step, turn, finished in episode.walk():
        for agent, ending in turn.endings.items():
            if turn.observations.get(agent) is not None:
                continue
            # RLlib wants the observation whenever a truncation applies, even beside a termination.
            is_cut = ending is Ending.TRUNCATED or (
                batch.api is MultiAgentApi.RLLIB
                and any(is_set(turn.truncations.get(key)) for key in (agent, ALL))
            )
            how = "truncated" if is_cut else "terminated"
            text = f"{named(agent)} is {how}, but gets no last observation."
            if is_cut and batch.api is not MultiAgentApi.AEC:
                yield step, text, None
            elif is_cut or batch.api is not MultiAgentApi.RLLIB:
                yield step, text, Severity.WARNING
        if step and batch.api is MultiAgentApi.AEC:
            for agent in episode.turns[step - 1].listed:
                had_last_turn = agent in turn.endings or agent in finished
                is_gone = agent not in turn.listed and not had_last_turn
                if is_gone and turn.flag_of(agent) is not Ending.CONTINUES:
                    text = "finishes and leaves env.agents at once, so last() never shows its end."
                    yield step, f"{named(agent)} {text}", None
