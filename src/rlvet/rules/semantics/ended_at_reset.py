"""Finds episodes that are over before they begin: the first step terminates, whatever is played.

If every episode is so, it is a warning, provided that the action does not change the reward or that
longer episodes are declared. A bandit therefore passes. If only some seeds are so, it is a note.

Why it hurts training: the reward is handed out for nothing. A success rate looks perfect, or is
inflated, while the policy learns nothing from those episodes.

How to fix: check the test for success or failure against the state that reset() makes. Tighten its
threshold, or draw the start again until the test is false.
"""

from statistics import median

from rlvet.core.episode import Ending, Episode
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import listing, show
from rlvet.rollout.columns import as_floats
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.episode_sample import EPISODE_SAMPLE
from rlvet.rules.rule import analysis

_ORDINARY_LENGTH = 5  # Where most episodes are shorter, a quick end is part of the game.
_MOST_SEEDS, _ACTIONS_TRIED = 10, 12


@analysis("ended-at-reset", Severity.WARNING, of=EPISODE_SAMPLE)
def check(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    at_once = [episode for episode in episodes if _ends_at_once(episode)]
    if len(at_once) == len(episodes) >= EPISODE_SAMPLE.enough:
        return _every_episode(context, episodes)
    if not at_once or median(episode.length for episode in episodes) < _ORDINARY_LENGTH:
        return None
    for episode in at_once[:_MOST_SEEDS]:
        if _ends_whatever_is_played(context, episode):
            return Violation(
                f"On seed {episode.seed}, the first step terminates and pays "
                f"{_pay_in_words(episode)}, whatever is played. {len(at_once)} of "
                f"{len(episodes):,} episodes ended on their first step.",
                Reproducer((context.session.script(episode),)),
                1,
                Severity.NOTE,
            )
    return None


def _every_episode(context: RuleContext, episodes: list[Episode]) -> Violation | None:
    if len(set(map(_pay, episodes))) == 1:
        sign = f"each paid {_pay_in_words(episodes[0])}"
    elif limits := context.traits.declared_limits:
        sign = "yet " + listing(f"{name} is {limit:,}" for name, limit in limits.items())
    else:
        return None
    return Violation(
        f"All {len(episodes):,} episodes terminated on their first step, whatever was played, "
        f"and {sign}.",
        Reproducer((context.session.script(episodes[0]),)),
        1,
    )


def _ends_whatever_is_played(context: RuleContext, episode: Episode) -> bool:
    sampler = context.sampler
    actions = sampler.choices[:_ACTIONS_TRIED] or [
        next(sampler.constant()) for _ in range(_ACTIONS_TRIED)
    ]
    tries = (context.session.play(episode.seed, [action]) for action in actions)
    return all(_ends_at_once(other) and _pay(other) == _pay(episode) for other in tries)


def _ends_at_once(episode: Episode) -> bool:
    return episode.length == 1 and episode.ending is Ending.TERMINATED


def _pay(episode: Episode) -> tuple[float, ...]:
    """Each agent's, as their sum is the same in any game that one wins from another."""
    paid = [reward for own in episode.trajectories().values() for reward in own.rewards]
    return tuple(as_floats(paid).tolist())


def _pay_in_words(episode: Episode) -> str:
    return listing(map(show, _pay(episode)), 4) or "nothing"
