"""A sample of whole episodes, shared by the rules that judge how episodes go."""

from rlvet.core.episode import Episode
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import Study

_FIRST_HORIZON = 1100  # Just past the most common of long limits.
_LARGEST = 50_000  # The sample is held in memory.


def _gather(lab: Lab) -> list[Episode]:
    episodes: list[Episode] = []
    budget = min(lab.budget, _LARGEST)
    horizon = max(min(_FIRST_HORIZON, budget // 2), budget // 6)
    while (left := budget - lab.steps_taken) > 0 and len(episodes) < budget:
        episodes.append(lab.improvise(min(horizon, left)))
    return [episode for episode in episodes if episode.length]


SURVEY = Study("survey", _gather, 6600, enough=500, independent=True, wants_ending=True)
