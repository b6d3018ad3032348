"""Finds a time limit that is reported as termination, when the observation does not tell the time.

It shows as episodes that, whatever is played, all terminate on the same step and never go beyond
it. A finite horizon that the observation shows is a real ending, and passes.

Why it hurts training: termination tells the learner that the future is worth zero. The same
state then gets two different targets, depending on a clock that the policy cannot see.

How to fix: return truncated=True and terminated=False when time runs out, or put the time left
into the observation.
"""

from collections import Counter

import numpy as np

from rlvet.core.episode import Ending, Episode
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.features import Features
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import NotApplicable, Passed, analysis
from rlvet.rules.survey import SURVEY

_SHORTEST_LIMIT = 10  # Shorter episodes of one length are usually the task itself.
_FEWEST_EPISODES = 4


@analysis("time-limit-as-termination", Severity.WARNING, of=SURVEY)
def check(lab: Lab, episodes: list[Episode]) -> Sighting | Passed | None:
    if lab.traits.dialect.step_values == 4:
        raise NotApplicable("The old interface has one flag for both endings.")
    limit = max((episode.length for episode in episodes), default=0)
    longest = [episode for episode in episodes if episode.length == limit]
    if limit < _SHORTEST_LIMIT or any(e.ending is not Ending.TERMINATED for e in longest):
        return None
    lengths = Counter(episode.length for episode in episodes)
    just_before = sum(lengths[limit - gap] for gap in (1, 2, 3))
    distinct = {repr(lab.session.script(episode, _SHORTEST_LIMIT).actions) for episode in longest}
    if len(distinct) < _FEWEST_EPISODES or len(longest) < 3 * just_before + _FEWEST_EPISODES:
        return None
    if _observation_tells_the_time(lab, longest):
        return Passed(f"Episodes terminate at step {limit}, and the observation shows it coming.")
    return Sighting(
        f"All {len(longest)} episodes that reached step {limit} terminated there, whatever was "
        "played, and nothing in the observation tells that step from the others.",
        Trial((lab.session.script(longest[0]),)),
        limit,
    )


def _observation_tells_the_time(lab: Lab, episodes: list[Episode]) -> bool:
    # The learner must be able to tell before it acts, so the last observation does not count.
    deciding = {repr(episode.observations[-2]) for episode in episodes}
    if len(deciding) <= len(episodes) // 2 and not any(
        repr(seen) in deciding for episode in episodes for seen in episode.observations[:-2]
    ):
        return True
    rows = [seen for episode in episodes for seen in episode.observations[:-1]]
    table = Features(lab.observation_space).table(rows)
    if table is None or not table.size:
        return False
    by_episode = table.reshape(len(episodes), -1, table.shape[1])
    last, before = by_episode[:, -1], by_episode[:, :-1]
    rises_to_its_end = last.min(axis=0) > before.max(axis=(0, 1))
    falls_to_its_end = last.max(axis=0) < before.min(axis=(0, 1))
    if (rises_to_its_end | falls_to_its_end).any():
        return True
    return _is_linear_in_time(by_episode)


def _is_linear_in_time(by_episode: np.ndarray) -> bool:
    """Whether a sum of entries counts the steps, as the filled cells of a board do."""
    episodes, steps, _ = by_episode.shape
    rows = np.concatenate([by_episode, np.ones((episodes, steps, 1))], axis=2)
    time = np.arange(steps, dtype=float)
    fitted = rows[1:].reshape((episodes - 1) * steps, -1)
    weights = np.linalg.lstsq(fitted, np.tile(time, episodes - 1), rcond=None)[0]
    return bool(np.abs(rows[0] @ weights - time).max() < 0.5)
