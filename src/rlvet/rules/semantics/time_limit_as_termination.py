"""Finds a time limit that is reported as termination, when the observation does not tell the time.

It shows as episodes that, whatever is played, all terminate on the same step and never go beyond
it. A finite horizon that the observation shows is a real ending, and passes.

Why it hurts training: termination tells the learner that the future is worth zero. The same
state then gets two different targets, depending on a clock that the policy cannot see.

How to fix: return truncated=True and terminated=False when time runs out, or put the time left
into the observation.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Space

from rlvet.core.episode import Ending, Episode
from rlvet.core.multi_agent import MultiAgentEpisode, about
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.columns import Features
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.lengths import Lengths
from rlvet.rules.rule import NotApplicable, Passed, Undecided, analysis

_SHORTEST_LIMIT = 10  # Shorter episodes of one length are usually the task itself.
_COINCIDENCE = 5e-4
_FEWEST_TRAJECTORIES = 4  # Of one agent among several.


def _from_lengths(context: RuleContext, lengths: Lengths) -> Violation | None:
    limit = lengths.limit
    if limit < _SHORTEST_LIMIT or lengths.terminated[limit] < lengths.played[limit]:
        return None
    scripts = {
        repr(script.actions): script for script in map(context.session.script, lengths.longest)
    }
    # The first episode only sets the length; each other one that matches it is the surprise.
    if lengths.hazard_before_limit() ** (len(scripts) - 1) > _COINCIDENCE:
        return None
    return _accuse(
        context,
        lengths.longest,
        Reproducer(tuple(scripts.values()), {"limit": limit}),
        lengths.played[limit],
    )


def _accuse(
    context: RuleContext, episodes: list[Episode], reproducer: Reproducer, number: int
) -> Violation | None:
    if context.traits.convention.step_values == 4 or not (
        unwarned := list(_unwarned(context, episodes))
    ):
        return None
    limit = episodes[0].length
    message = (
        f"All {number} episodes that reached step {limit} terminated there, whatever was played, "
        "and nothing in the observation tells that step from the others."
    )
    return Violation(about(unwarned, message), reproducer, limit)


def _unwarned(context: RuleContext, episodes: list[Episode]) -> Iterator[Any]:
    """Yield each agent that terminates on the last step, and cannot see it coming."""
    space: Any = context.observation_space
    joint = [episode for episode in episodes if isinstance(episode, MultiAgentEpisode)]
    if not joint:
        yield from [] if _observation_tells_the_time(space, episodes) else [None]
        return
    lasting = defaultdict(list)
    for episode in joint:
        for agent, own in episode.trajectories().items():
            if episode.turns[-1].endings.get(agent) is Ending.TERMINATED:
                lasting[agent].append(own)
    for agent, trajectories in lasting.items():
        longest = max(own.length for own in trajectories)
        alike = [own for own in trajectories if own.length == longest]
        can_judge = longest >= _SHORTEST_LIMIT and len(alike) >= min(
            len(joint), _FEWEST_TRAJECTORIES
        )
        if (
            can_judge
            and agent in space.spaces
            and not _observation_tells_the_time(space[agent], alike)
        ):
            yield agent


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    limit = len(reproducer.episodes[0].actions)
    # Where a seed does not bring an episode back, some will end early.
    episodes = [
        episode for episode in map(context.play, reproducer.episodes) if episode.length == limit
    ]
    if limit < 2 or len(episodes) < 2:
        raise Undecided(f"Too few of its episodes last until step {limit} now.")
    if any(e.ending is not Ending.TERMINATED for e in episodes):
        return None
    return _accuse(context, episodes, reproducer, len(episodes))


@analysis(
    "time-limit-as-termination",
    Severity.WARNING,
    of=EPISODE_SAMPLE,
    recheck=observe,
    from_lengths=_from_lengths,
)
def check(context: RuleContext, episodes: list[Episode]) -> Passed:
    """The sample, like all other play, has been through `_from_lengths` already."""
    if context.traits.convention.step_values == 4:
        raise NotApplicable("The old interface has one flag for both endings.")
    if all(episode.ending is Ending.CONTINUES for episode in episodes):
        if context.traits.truncates:
            return Passed(f"An episode was truncated at step {context.traits.episode_length:,}.")
        raise Undecided("No episode of its sample ended. More --steps make them longer.")
    return Passed("The longest episodes did not all terminate on a step that nothing foretells.")


def _observation_tells_the_time(space: Space, episodes: list[Episode]) -> bool:
    # The learner must be able to tell before it acts, so the last observation does not count.
    deciding = {repr(episode.observations[-2]) for episode in episodes}
    if len(deciding) <= (len(episodes) + 1) // 2 and not any(
        repr(seen) in deciding for episode in episodes for seen in episode.observations[:-2]
    ):
        return True
    rows = [seen for episode in episodes for seen in episode.observations[:-1]]
    table = Features(space).table(rows)
    if table is None or not table.size:
        return False
    by_episode = table.reshape(len(episodes), -1, table.shape[1])
    last, before = by_episode[:, -1], by_episode[:, :-1]
    rises_to_its_end = last.min(axis=0) > before.max(axis=(0, 1))
    falls_to_its_end = last.max(axis=0) < before.min(axis=(0, 1))
    # In a few episodes any drifting entry may peak at the end, but only a clock ends on one value.
    agrees = np.ptp(last, axis=0) <= 0.02 * np.ptp(table, axis=0)
    if ((rises_to_its_end | falls_to_its_end) & (agrees | (len(episodes) >= 8))).any():
        return True
    return _has_a_dial(by_episode) or _is_linear_in_time(by_episode)


def _has_a_dial(by_episode: np.ndarray) -> bool:
    """Whether entries that follow the step alone, such as a sine and cosine, mark the last one."""
    dial = by_episode[0][:, np.ptp(by_episode, axis=0).max(axis=0) < 1e-6]
    return bool(dial.size and (np.abs(dial[:-1] - dial[-1]).max(axis=1) > 1e-6).all())


def _is_linear_in_time(by_episode: np.ndarray) -> bool:
    """Whether a sum of entries counts the steps, as the filled cells of a board do."""
    episodes, steps, _ = by_episode.shape
    rows = np.concatenate([by_episode, np.ones((episodes, steps, 1))], axis=2)
    time = np.arange(steps, dtype=float)
    fitted = rows[1:].reshape((episodes - 1) * steps, -1)
    weights = np.linalg.lstsq(fitted, np.tile(time, episodes - 1), rcond=None)[0]
    return bool(np.abs(rows[0] @ weights - time).max() < 0.5)
