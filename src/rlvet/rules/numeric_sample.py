"""A sample of blind play laid out as numbers, shared by the rules on scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.episode import Episode
from rlvet.core.kinds import Kind
from rlvet.core.multi_agent import by_agent
from rlvet.core.reproducer import Script
from rlvet.rollout.context import RuleContext
from rlvet.rollout.features import Features, reward_column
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
        [context.improvise(min(_EPISODE, context.budget))],
        min(context.budget, _LARGEST),
    )
    while (left := budget - context.steps_taken) > 0 and len(episodes) < budget:
        episodes.append(context.improvise(min(_EPISODE, left)))
    example, space = context.session.script(episodes[0], 10), context.observation_space
    if context.profile.kind is Kind.MULTI_AGENT:
        lives = by_agent(episodes)
        space, rows = _side_by_side(space, lives)
        episodes = [episode for own in lives.values() for episode in own]
    else:
        rows = [seen for episode in episodes for seen in episode.observations]
    features = Features(space)
    rewards = reward_column([reward for episode in episodes for reward in episode.rewards])
    return NumericSample(features, features.table(rows), rewards, example)


def _side_by_side(space: Any, lives: dict[Any, list[Episode]]) -> tuple[Space, list[Any]]:
    """An agent with fewer observations repeats them, which leaves their range as it is."""
    seen = {
        agent: [observation for episode in own for observation in episode.observations]
        for agent, own in lives.items()
        if agent in space.spaces
    }
    longest = max(map(len, seen.values()), default=0)
    rows = [{agent: own[row % len(own)] for agent, own in seen.items()} for row in range(longest)]
    return spaces.Dict([(agent, space[agent]) for agent in seen]), rows


SAMPLE = Job("sample", _gather, steps=5000, enough=100)
