"""Finds an RLlib `"__all__"` flag that is missing, or that disagrees with the agents' own.

It is an error if `terminateds` lacks it. It is a warning if it is false when the last agent
finishes, if it ends the episode as soon as one agent finishes, or if it says terminated where the
agents were only truncated.

Why it hurts training: RLlib resets by this flag alone, and applies it to every agent. A wrong one
steps a finished episode, cuts the others short, or values a time limit as a real end.

How to fix: set terminateds["__all__"] when the game is really over for everyone, and
truncateds["__all__"] when the last live agents run out of time.
"""

from collections.abc import Iterator

from rlvet.core.episode import Ending
from rlvet.core.multi_agent import ALL, MultiAgentApi, MultiAgentEpisode, Turn, named
from rlvet.core.violation import Severity
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule


@multi_agent_rule("all-flag-mismatch", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    if batch.api is not MultiAgentApi.RLLIB or not episode.length:
        return
    if None in episode.off_roster_spaces.values():
        return  # It was rlvet that had to stop.
    for step, turn in enumerate(episode.turns[1:], 1):
        if ALL not in turn.terminations:
            yield step, f'terminateds has no "{ALL}" key.', None
            return
    step, turn = episode.length, episode.turns[-1]
    if turn.flag_of(ALL) is not Ending.CONTINUES:
        yield from ((step, text, Severity.WARNING) for text in _disagreements(turn))
    elif episode.ending is not Ending.CONTINUES and turn.endings:
        text = f'every agent so far has finished, but "{ALL}" is false in both dicts.'
        yield step, text, Severity.WARNING


def _disagreements(turn: Turn) -> Iterator[str]:
    own = {agent: turn.flag_of(agent) for agent in turn.endings}
    flagged = [agent for agent, ending in own.items() if ending is not Ending.CONTINUES]
    truncated = [agent for agent, ending in own.items() if ending is Ending.TRUNCATED]
    flags = turn.terminations if turn.flag_of(ALL) is Ending.TERMINATED else turn.truncations
    denied = [agent for agent in own if agent in flags and agent not in flagged]
    if flagged and denied:
        yield (
            f'"{ALL}" ends the episode when only {named(*flagged)} finished: '
            f"the flags of {named(*denied)} are false."
        )
    if truncated and turn.flag_of(ALL) is Ending.TERMINATED:
        yield (
            f'terminateds["{ALL}"] is true, which RLlib also applies to {named(*truncated)}, '
            "only truncated by its own flags."
        )
