"""Plays episodes to their end, where faults wait that the rules' shorter episodes never meet."""

from itertools import islice
from time import monotonic

from rlvet.core.episode import Ending, Episode
from rlvet.core.kinds import Kind
from rlvet.rollout.lab import Lab
from rlvet.rollout.snapshot import bytes_in

LONG_EPISODE = 1000  # Steps.
_STYLES = 6
_FURTHER_STEPS = 20_000
_STEP_BYTES, _TEAM_STEP_BYTES = 400, 2000  # A step's record, less its observation and action.


def play_to_the_end(lab: Lab, most_bytes: int, further_seconds: float) -> None:
    """Note the longest episode that ended in the lab's traits. Its budget is for the first.

    One that ends early says nothing of the last step, so other styles of play follow it.
    """
    session, traits = lab.session, lab.traits
    room, lengths = lab.budget, {traits.time_limit}
    with session.keeping_little():
        for _ in range(_STYLES):
            episode = session.reset(lab.behaviours.seed())
            if episode.fault:
                continue
            most = min(room, most_bytes // _step_bytes(lab, episode))
            session.go_on(islice(lab.behaviours.varied(), lab.recordable(most)))
            room -= episode.length
            if episode.ending is not Ending.CONTINUES:
                if traits.episode_length is None:
                    room = _FURTHER_STEPS
                    session.deadline = min(session.deadline, monotonic() + further_seconds)
                if episode.length > (traits.episode_length or 0):
                    traits.episode_length = episode.length
                    traits.truncates = episode.ending is Ending.TRUNCATED
            if room <= 0 or episode.length >= LONG_EPISODE or episode.length in lengths:
                return
            if episode.ending is Ending.TRUNCATED:  # A second of this length shows the limit.
                lengths.add(episode.length)


def _step_bytes(lab: Lab, episode: Episode) -> int:
    rest = _TEAM_STEP_BYTES if lab.traits.kind is Kind.MULTI_AGENT else _STEP_BYTES
    return (
        rest + bytes_in([episode.observations[0], episode.masks[0]]) + lab.behaviours.action_bytes
    )
