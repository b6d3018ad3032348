"""A sample of blind play laid out as numbers, shared by the rules on scale."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from rlvet.core.multi_agent import by_agent
from rlvet.core.reproducer import Script
from rlvet.rollout.columns import Features, reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import Job, NotApplicable, Undecided

_EPISODE, _LARGEST = 200, 10_000


@dataclass(frozen=True)
class NumericSample:
    features: Features
    table: np.ndarray | None
    rewards: np.ndarray | None
    example: Script

    def observations(self) -> np.ndarray:
        """Return a row for each observation, and a column for each of the features' names."""
        if not self.features.names:
            raise NotApplicable("The observation has no small numeric part.")
        if self.table is None or not len(self.table):
            raise Undecided("The observations are malformed or not finite.")
        return self.table


def _gather(context: RuleContext) -> NumericSample:
    episodes, budget = (
        [context.play_new_episode(min(_EPISODE, context.budget.steps))],
        min(context.budget.steps, _LARGEST),
    )
    while (left := budget - context.steps_taken) > 0 and len(episodes) < budget:
        episodes.append(context.play_new_episode(min(_EPISODE, left)))
    example = context.session.script(episodes[0], 10)
    space, rows = context.handler.observation_rows(context.observation_space, episodes)
    features = Features(space)
    trajectories = chain.from_iterable(by_agent(episodes).values())
    rewards = reward_column([reward for own in trajectories for reward in own.rewards])
    return NumericSample(features, features.table(rows), rewards, example)


SAMPLE = Job("sample", _gather, steps=5000, enough=100)
