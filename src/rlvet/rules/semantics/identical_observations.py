"""Notes agents that always get the same observation, though each is paid for itself.

That is right where all are meant to see the whole state, and each trains a policy of its own.

Why it hurts training: a policy that they share cannot tell whose turn it is taking. If each was
meant to have a view of its own, all but one are acting on somebody else's.

How to fix: check that the observation is built for the agent that was asked about. If it is meant
to be the whole state, add the agent's number to it before sharing a policy.
"""

from rlvet.core.episode import Episode
from rlvet.core.kinds import ONLY_MULTI_AGENT
from rlvet.core.multi_agent import ALL, agent_reward, as_joint, named
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference
from rlvet.rollout.snapshot import exact_key
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import NotApplicable, Passed, analysis

_FEWEST_STATES = 100  # With fewer, as in a repeated matrix game, one shared view is usual.


@analysis("identical-observations", Severity.NOTE, of=EPISODE_SAMPLE, kinds=ONLY_MULTI_AGENT)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | Passed | None:
    turns = [t for episode in episodes for t in as_joint(episode).turns if len(t.to_act) > 1]
    if not turns:
        raise NotApplicable("No two agents acted at once.")
    states, is_paid_apart = set[object](), False
    for turn in turns:
        first, *others = map(turn.observations.get, turn.to_act)
        if any(difference(first, other) for other in others):
            return Passed("The agents' observations differed.")
        states.add(exact_key(first))
        paid = {agent_reward(reward) for agent, reward in turn.rewards.items() if agent != ALL}
        is_paid_apart |= len(paid) > 1
    if len(states) < _FEWEST_STATES or not is_paid_apart:
        return None
    return Violation(
        f"On all {len(turns):,} steps, {named(*turns[0].to_act)} got the very same observation, "
        "though they were paid differently.",
        Reproducer((context.session.script(episodes[0], 10),)),
    )
