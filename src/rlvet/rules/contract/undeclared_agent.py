"""Finds agent ids that a multi-agent environment uses without declaring them.

An agent that takes part must have spaces. In PettingZoo it must be in `possible_agents`, unless
there is no such list. RLlib needs it in `agents` at the first reset, and gets by without the rest,
which are warnings there. So is a stray key in any of the dicts.

Why it hurts training: trainers build their policies and buffers from the declared ids, so they
stop at another one, or silently drop its rewards.

How to fix: list every id in possible_agents in the constructor, give each its spaces, keep the
live ones in agents, and use the same spelling and type in every dict.
"""

from collections.abc import Iterator

from rlvet.core.multi_agent import ALL, COMMON, MultiAgentApi, MultiAgentEpisode, named
from rlvet.core.violation import Severity
from rlvet.core.wording import show
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule

_COLUMNS = ("observations", "rewards", "terminations", "truncations", "infos")


@multi_agent_rule("undeclared-agent", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    possible, is_rllib = batch.adapter.possible_agents, batch.api is MultiAgentApi.RLLIB
    known = {*(possible or ()), *([ALL, COMMON] if is_rllib else [])}
    roster = f"possible_agents, which is {show([*possible]) if possible else 'empty'}"
    for step, turn in enumerate(episode.turns):
        if possible is None:
            known.update(turn.listed, turn.endings)
        elif strangers := [
            a for a in dict.fromkeys((*turn.listed, *turn.to_act)) if a not in known
        ]:
            verb = "takes part but is" if len(strangers) == 1 else "take part but are"
            severity = Severity.WARNING if is_rllib else None
            yield step, f"{named(*strangers)} {verb} not in {roster}.", severity
            known.update(strangers)
        for agent in episode.off_roster_spaces:
            if episode.off_roster_spaces[agent] is None and agent in (
                *turn.listed,
                *turn.observations,
            ):
                yield step, f"{named(agent)} takes part but has no spaces.", None
                return
        for column in _COLUMNS:
            if not known.issuperset(keys := getattr(turn, column)):
                key = show(next(key for key in keys if key not in known))
                where = "agents" if possible is None else roster
                text = f"the {column} have the key {key}, which is not in {where}."
                yield step, text, Severity.WARNING
    if is_rllib and episode.turns:
        yield from _unlisted_at_reset(episode)


def _unlisted_at_reset(episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    """RLlib compares these only on an instance's first reset."""
    turn = episode.turns[0]
    if unlisted := [agent for agent in turn.to_act if agent not in turn.listed]:
        text = (
            f"there is an observation for {named(*unlisted)}, but agents is {show([*turn.listed])}."
        )
        yield 0, text, None if episode.is_first else Severity.WARNING
