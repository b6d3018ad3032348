"""A sample of blind play laid out as numbers, shared by the rules on scale."""

from dataclasses import dataclass

import numpy as np

from rlvet.core.trial import Script
from rlvet.rollout.features import Features, reward_column
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import NotApplicable, Study, Undecided

_EPISODE, _LARGEST = 200, 10_000


@dataclass(frozen=True)
class Sample:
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


def _gather(lab: Lab) -> Sample:
    episodes, budget = [lab.improvise(min(_EPISODE, lab.budget))], min(lab.budget, _LARGEST)
    while (left := budget - lab.steps_taken) > 0 and len(episodes) < budget:
        episodes.append(lab.improvise(min(_EPISODE, left)))
    features = Features(lab.observation_space)
    return Sample(
        features,
        features.table([seen for episode in episodes for seen in episode.observations]),
        reward_column([reward for episode in episodes for reward in episode.rewards]),
        lab.session.script(episodes[0], 10),
    )


SAMPLE = Study("sample", _gather, steps=5000, enough=100)
