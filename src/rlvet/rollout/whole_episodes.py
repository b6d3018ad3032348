"""Plays episodes to their end, where faults wait that the rules' shorter episodes never meet."""

from itertools import islice
from time import monotonic

from rlvet.core.episode import Ending, Episode
from rlvet.rollout.context import RuleContext
from rlvet.rollout.snapshot import bytes_in

LONG_EPISODE = 1000  # Steps.
_STYLES = 6
_FURTHER_STEPS = 20_000


def play_to_the_end(context: RuleContext, most_bytes: int, further_seconds: float) -> None:
    """Note the longest episode that ended in the context's traits. Its budget is for the first.

    One that ends early says nothing of the last step, so other styles of play follow it.
    """
    session, traits, budget = context.session, context.traits, context.budget
    room, lengths, started = budget.steps, {traits.time_limit}, monotonic()
    with session.keeping_little():
        for _ in range(_STYLES):
            episode = session.reset(context.sampler.seed())
            if episode.fault:
                continue
            most = min(room, most_bytes // _step_bytes(context, episode))
            session.go_on(islice(context.sampler.varied(), context.recordable(most)))
            room -= episode.length
            traits.whole_step_seconds = (monotonic() - started) / max(1, context.steps_taken)
            if episode.ending is not Ending.CONTINUES:
                if traits.episode_length is None:
                    room = _FURTHER_STEPS
                    budget.deadline = min(budget.deadline, monotonic() + further_seconds)
                if episode.length > (traits.episode_length or 0):
                    traits.episode_length = episode.length
                    traits.truncates = episode.ending is Ending.TRUNCATED
            if room <= 0 or episode.length >= LONG_EPISODE or episode.length in lengths:
                return
            if episode.ending is Ending.TRUNCATED:  # A second of this length shows the limit.
                lengths.add(episode.length)


def _step_bytes(context: RuleContext, episode: Episode) -> int:
    return (
        context.handler.step_overhead_bytes
        + bytes_in([episode.observations[0], episode.masks[0]])
        + context.sampler.action_bytes
    )
