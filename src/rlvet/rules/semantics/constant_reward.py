"""Finds a reward that never varied, so that every policy tried earned the same.

A constant reward other than zero passes if episodes terminate at different times, since the return
then varies. A very sparse reward also looks constant to blind play: `--policy` settles it.

Why it hurts training: with equal returns there is no gradient, and the policy stays as it began.

How to fix: check that the rewarded event can happen, and that the reward is computed before that
state is changed or cleared. If it is only rare, add shaping, easier starts or demonstrations.
"""

import numpy as np

from rlvet.core.episode import Ending, Episode
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.core.wording import count, show
from rlvet.rollout.features import reward_column
from rlvet.rollout.lab import Lab
from rlvet.rules.batch import Batch
from rlvet.rules.rule import Passed, Undecided, analysis
from rlvet.rules.survey import SURVEY


def _returns_vary(episodes: list[Episode]) -> bool:
    rewards = reward_column([reward for episode in episodes for reward in episode.rewards])
    if rewards is None or not rewards.size:
        return False
    longest = max(episode.length for episode in episodes)
    ends_early = any(e.ending is Ending.TERMINATED and e.length < longest for e in episodes)
    return bool(np.ptp(rewards) or (rewards[0] and ends_early))


def _refutes(batch: Batch) -> bool:
    return _returns_vary(batch.episodes)


@analysis("constant-reward", Severity.WARNING, of=SURVEY, refuted_by=_refutes)
def check(lab: Lab, episodes: list[Episode]) -> Sighting | Passed | None:
    if _returns_vary(episodes):
        return Passed("Returns varied.")
    rewards = reward_column([reward for episode in episodes for reward in episode.rewards])
    if rewards is None:
        raise Undecided("Some rewards are not finite numbers.")
    if rewards.size < SURVEY.enough or lab.traits.longest_episode:
        raise Undecided(
            f"The reward did not vary, but only {count(rewards.size, 'step')} were seen."
        )
    if any(episode.fault for episode in episodes):
        raise Undecided("The reward did not vary, but episodes failed before their end.")
    return Sighting(
        f"The reward was {show(rewards[0])} on every one of {rewards.size:,} steps, in "
        f"{count(len(episodes), 'episode')} of varied play, and no other play changed it.",
        Trial((lab.session.script(episodes[0], 200),)),
    )
