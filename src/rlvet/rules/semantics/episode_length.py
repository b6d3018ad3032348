"""Finds episodes that never end, or that are always truncated on their first step.

The first is a note, since a continuing task is valid. The second is a warning.

Why it hurts training: without an end, trainers log no returns and evaluation runs for ever. With
one step, the policy never sees what its actions lead to.

How to fix: add a time limit, with max_episode_steps or the TimeLimit wrapper. If episodes stop at
once, check the comparison that sets `truncated`, and the order of the two flags.
"""

from rlvet.core.episode import Ending, Episode
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.batch import Batch
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import analysis

_LONG = 1000


def _some_end_normally(batch: Batch) -> bool:
    return any(e.length > 1 and e.ending is not Ending.CONTINUES for e in batch.episodes)


@analysis("episode-length", Severity.WARNING, of=EPISODE_SAMPLE, refuted_by=_some_end_normally)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    if episodes and all(e.length == 1 and e.ending is Ending.TRUNCATED for e in episodes):
        message = f"All {len(episodes):,} episodes were truncated on their first step."
        return Violation(message, Reproducer((context.session.script(episodes[0]),)), 1)
    longest = max((episode.length for episode in episodes), default=0)
    none_ended = all(e.ending is Ending.CONTINUES and not e.fault for e in episodes)
    if (
        none_ended
        and longest >= _LONG
        and not (context.traits.time_limit or context.traits.episode_length)
    ):
        message = f"No episode ended within {longest:,} steps, and no time limit is declared."
        return Violation(message, severity=Severity.NOTE)
    return None
