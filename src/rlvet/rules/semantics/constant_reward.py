"""Finds a reward that never varied, so that every policy tried earned the same.

A constant reward other than zero passes if episodes terminate at different times, since the return
then varies. A very sparse reward also looks constant to blind play: `--policy` settles it.

Why it hurts training: with equal returns there is no gradient, and the policy stays as it began.

How to fix: check that the rewarded event can happen, and that the reward is computed before that
state is changed or cleared. If it is only rare, add shaping, easier starts or demonstrations.
"""

import numpy as np

from rlvet.core.episode import Ending, Episode
from rlvet.core.multi_agent import about, by_agent, named
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, show
from rlvet.rollout.batch import Batch
from rlvet.rollout.columns import reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import Passed, Undecided, analysis

_STEPS_TO_ACCUSE = 5000  # Sound tasks often go a thousand steps of blind play unpaid.


def _returns_vary(episodes: list[Episode]) -> bool:
    rewards = reward_column([reward for episode in episodes for reward in episode.rewards])
    if rewards is None or not rewards.size:
        return False
    longest = max(episode.length for episode in episodes)
    ends_early = any(e.ending is Ending.TERMINATED and e.length < longest for e in episodes)
    return bool(np.ptp(rewards) or (rewards[0] and ends_early))


def _refutes(batch: Batch) -> bool:
    trajectories = by_agent(batch.episodes)
    return all(_returns_vary(trajectories.get(agent, [])) for agent in batch.adapter.roster)


@analysis(
    "constant-reward",
    Severity.WARNING,
    of=EPISODE_SAMPLE,
    refuted_by=_refutes,
    explained_by="ended-at-reset",
)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | Passed | None:
    trajectories = by_agent(episodes) or {None: []}
    unvaried = [agent for agent, own in trajectories.items() if not _returns_vary(own)]
    if not unvaried:
        return Passed("Returns varied.")
    agent = max(unvaried, key=lambda agent: sum(own.length for own in trajectories[agent]))
    rewards = reward_column([reward for own in trajectories[agent] for reward in own.rewards])
    if rewards is None:
        raise Undecided("Some rewards are not finite numbers.")
    is_short = (
        rewards.size < EPISODE_SAMPLE.enough or sum(e.length for e in episodes) < _STEPS_TO_ACCUSE
    )
    if is_short or context.traits.longest_episode:
        raise Undecided(
            about(
                [agent],
                f"The reward did not vary, but only {count(rewards.size, 'step')} were seen.",
            )
        )
    if any(episode.fault for episode in episodes):
        raise Undecided("The reward did not vary, but episodes failed before their end.")
    message = (
        f"The reward was {show(rewards[0])} on every one of {rewards.size:,} steps, in "
        f"{count(len(trajectories[agent]), 'episode')} of varied play, "
        "and no other play changed it."
    )
    if others := [other for other in unvaried if other != agent]:
        message += f" Nor did it vary for {named(*others)}."
    return Violation(
        about([agent], message), Reproducer((context.session.script(episodes[0], 200),))
    )
