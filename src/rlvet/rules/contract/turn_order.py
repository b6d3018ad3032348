"""Finds a turn that goes to the wrong agent, or to none.

It is an error if PettingZoo's `reset` leaves nobody to act, or if an AEC environment selects an
agent that is not live. It is a warning if RLlib's `reset` observes nobody, if a regular cycle skips
a live agent just as another leaves, or if an environment marked `is_parallelizable` does not go
round its agents in order.

Why it hurts training: the loop fails or ends early, or an agent's action is applied to another.

How to fix: in reset(), set agents to a copy of possible_agents, and set agent_selection afresh.
After each step, select the next agent that is still in self.agents, by its id and not by its place
in a list that has shrunk.
"""

from collections.abc import Iterator
from typing import Any

from rlvet.core.multi_agent import MultiAgentApi, MultiAgentEpisode, named
from rlvet.core.violation import Severity
from rlvet.core.wording import show
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule


@multi_agent_rule("turn-order", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    if not episode.turns:
        return
    first, last = episode.turns[0], episode.turns[-1]
    if batch.api is MultiAgentApi.RLLIB:
        if not first.observations:
            yield 0, "there is no observation, so no agent is to act.", Severity.WARNING
    elif first.endings:
        yield 0, f"the flags of {named(*first.endings)} are already set.", None
    elif not first.to_act and not first.observations and not first.listed:
        yield 0, "there is no agent to act, and env.agents is empty.", None
    elif batch.api is MultiAgentApi.AEC:
        if last.listed and last.selected not in last.listed:
            live = show([*last.listed])
            text = f"agent_selection is {show(last.selected)}, but env.agents is {live}."
            yield episode.length if first.to_act else 0, text, None
        yield from _broken_cycle(episode, batch.adapter.metadata.get("is_parallelizable") is True)


def _broken_cycle(episode: MultiAgentEpisode, is_promised: bool) -> Iterator[FaultyTurn]:
    for step, turn in enumerate(episode.turns[1:], 1):
        before = episode.turns[step - 1]
        if not turn.to_act or not set(before.listed).issuperset(turn.listed):
            return  # A newcomer may take any place.
        expected = _next_after(before.to_act[0], before.listed, turn.listed)
        if turn.to_act[0] == expected:
            continue
        text = f"the turn goes from {named(*before.to_act)} to {show(turn.to_act[0])}"
        if is_promised:
            why = 'though metadata["is_parallelizable"] promises a cycle'
            yield step, f"{text} and not {show(expected)}, {why}.", Severity.WARNING
        elif turn.endings and step > len(episode.turns[0].listed):
            why = f"as {named(*turn.endings)} leaves. Until then it went round in order"
            yield step, f"{text}, skipping {show(expected)}, {why}.", Severity.WARNING
        return


def _next_after(mover: Any, order: tuple[Any, ...], live: tuple[Any, ...]) -> Any:
    place = order.index(mover) + 1
    return next(agent for agent in (*order[place:], *order[:place]) if agent in live)
