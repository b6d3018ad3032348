"""Finds an AEC environment whose `last()` does not give what `rewards` has paid the agent.

`last()` must give the sum of the agent's entries in `env.rewards` since it last acted.

Why it hurts training: the usual loop reads last(), and the Parallel converter reads env.rewards.
One of them trains on rewards that are counted again and again, or never arrive.

How to fix: in step(), set self._cumulative_rewards[agent] to 0 for the mover, set or clear every
entry of self.rewards, and then call self._accumulate_rewards() once.
"""

import math
from collections.abc import Iterator

from rlvet.core.multi_agent import MultiAgentEpisode, agent_reward, named
from rlvet.core.violation import Severity
from rlvet.core.wording import show
from rlvet.kinds.multi_agent.batch import MultiAgentBatch
from rlvet.rules.multi_agent_rule import FaultyTurn, multi_agent_rule

_ROUNDING = 1e-4  # Sums may be kept in float32.


@multi_agent_rule("accumulated-reward", Severity.ERROR)
def check(batch: MultiAgentBatch, episode: MultiAgentEpisode) -> Iterator[FaultyTurn]:
    for step, turn in enumerate(episode.turns):
        for agent, (given, *sums) in turn.claims.items():
            if not math.isfinite(sum(sums)):
                return  # Another rule's finding.
            claim = agent_reward(given)
            if not any(math.isclose(claim, s, rel_tol=_ROUNDING, abs_tol=_ROUNDING) for s in sums):
                text = (
                    f"last() gives {named(agent)} a reward of {show(given)}, but env.rewards has "
                    f"paid it {show(sums[0])} since it last acted."
                )
                yield step, text, None
