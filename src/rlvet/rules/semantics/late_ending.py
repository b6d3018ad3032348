"""Notes an episode that terminates one step after the event that ends it.

It shows as a reward that is always followed by exactly one more step, whatever is played, at a time
that differs between episodes. Nothing new is paid on that further step.

Why it hurts training: the agent acts once more where nothing that it does matters. The event's
reward is bootstrapped from a state that is already over, and may be paid twice.

How to fix: test for the end after the step has been simulated, on the state that is returned.
"""

from collections import defaultdict

from rlvet.core.episode import Ending, Episode
from rlvet.core.multi_agent import about, by_agent
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import show
from rlvet.rollout.columns import as_floats
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import analysis

_FEWEST_TIMES = 4  # Different lengths of episode, so that neither luck nor a clock explains it.


@analysis("late-ending", Severity.NOTE, of=EPISODE_SAMPLE)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    for agent, trajectories in by_agent(episodes).items():
        for reward, late in _rewards_just_before_the_end(trajectories).items():
            if len({own.length for own in late}) >= _FEWEST_TIMES:
                example = next(episode for episode in episodes if episode.seed == late[0].seed)
                message = (
                    f"In all {len(late)} episodes with a reward of {show(reward)}, the episode "
                    "terminated exactly one step after it, whatever was played."
                )
                return Violation(
                    about([agent], message), Reproducer((context.session.script(example),))
                )
    return None


def _rewards_just_before_the_end(trajectories: list[Episode]) -> dict[float, list[Episode]]:
    """Return those that come nowhere earlier, each with the episodes that it came in."""
    ordinary, before_the_end = set[float](), defaultdict[float, list[Episode]](list)
    rewards = [as_floats(own.rewards).tolist() for own in trajectories]
    for own, paid in zip(trajectories, rewards, strict=True):
        ordinary.update(paid[:-2] if own.ending is Ending.TERMINATED else paid[:-1])
    for own, paid in zip(trajectories, rewards, strict=True):
        if own.ending is not Ending.TERMINATED or len(paid) < 2:
            continue
        # A last step with pay of its own is part of the task, as a delivery after a pick-up is.
        if paid[-2] not in ordinary and (paid[-1] in ordinary or paid[-1] in (paid[-2], 0)):
            before_the_end[paid[-2]].append(own)
    return before_the_end
