"""A sample of whole episodes, shared by the rules that judge how episodes go."""

from rlvet.core.episode import Episode
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import Job

_FIRST_HORIZON = 1100  # Just past the most common of long limits.
_LARGEST = 50_000  # The sample is held in memory.


def _gather(context: RuleContext) -> list[Episode]:
    episodes: list[Episode] = []
    budget = min(context.budget.steps, _LARGEST)
    horizon = max(min(_FIRST_HORIZON, budget // 2), budget // 6)
    while (left := budget - context.steps_taken) > 0 and len(episodes) < budget:
        episodes.append(context.play_new_episode(min(horizon, left)))
    return [episode for episode in episodes if episode.length]


EPISODE_SAMPLE = Job("survey", _gather, 6600, enough=500, independent=True, wants_ending=True)
