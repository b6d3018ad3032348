"""Reads a tool environment's score mid-episode, which TRL never does."""

import math
from time import monotonic

from rlvet.core.episode import Ending, Episode
from rlvet.kinds.tools.session import as_score, score_of
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.difference import episode_difference

_EPISODES, _CALLS = 10, 20
_CHEAP_CALL = 2e-3  # Seconds.


def interim_score(context: RuleContext, episode: Episode) -> float:
    """Return the score that stopping now would give, or NaN."""
    adapter = context.tool_adapter
    if adapter.pays_by_step or episode.ending is not Ending.CONTINUES:
        return score_of(episode)
    try:
        return as_score(context.call(UserCall.STEP, adapter.score))
    except Exception:  # It is reported if it also fails when the model stops.
        return math.nan


def has_interim_score(context: RuleContext) -> bool:
    """A scorer that is meant to run once may well be dear, or close the episode."""
    if context.tool_adapter.pays_by_step or context.traits.step_seconds > _CHEAP_CALL:
        return context.tool_adapter.pays_by_step
    for _ in range(_EPISODES):
        plain = context.play_new_episode(_CALLS, context.sampler.uniform())
        started, script = monotonic(), context.session.script(plain)
        watched = context.play(
            script, between=lambda: interim_score(context, context.session.episode)
        )
        is_dear = monotonic() - started > 5 * _CHEAP_CALL * (_CALLS + watched.length)
        # Where plays differ anyway, a third one with no score read shows that.
        if is_dear or (
            episode_difference(plain, watched)
            and not episode_difference(plain, context.play(script))
        ):
            return False
    return True
