"""Reads a tool environment's score mid-episode, which TRL never does."""

import math
from time import monotonic

from rlvet.core.episode import Ending, Episode
from rlvet.rollout.difference import episode_difference
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rollout.tool_session import as_score, score_of

_EPISODES, _CALLS = 10, 20
_CHEAP_CALL = 2e-3  # Seconds.


def peek(lab: Lab, episode: Episode) -> float:
    """Return the score that stopping now would give, or NaN."""
    adapter = lab.tool_adapter
    if adapter.pays_by_step or episode.ending is not Ending.CONTINUES:
        return score_of(episode)
    try:
        return as_score(lab.call(Call.STEP, adapter.score))
    except Exception:  # It is reported if it also fails when the model stops.
        return math.nan


def peeking_is_harmless(lab: Lab) -> bool:
    """A scorer that is meant to run once may well be dear, or close the episode."""
    if lab.tool_adapter.pays_by_step or lab.traits.step_seconds > _CHEAP_CALL:
        return lab.tool_adapter.pays_by_step
    for _ in range(_EPISODES):
        plain = lab.improvise(_CALLS, lab.behaviours.uniform())
        started, script = monotonic(), lab.session.script(plain)
        peeked = lab.play(script, between=lambda: peek(lab, lab.session.episode))
        is_dear = monotonic() - started > 5 * _CHEAP_CALL * (_CALLS + peeked.length)
        # Where plays differ anyway, a third one without peeking shows that.
        if is_dear or (
            episode_difference(plain, peeked) and not episode_difference(plain, lab.play(script))
        ):
            return False
    return True
