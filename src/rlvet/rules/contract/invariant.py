"""Finds episodes that fail your own checks, given with `--invariant`.

Each function gets a finished episode, and fails by `assert` or by returning False. Where no episode
is seen to end, it gets the first 1,000 steps of each.

Why it hurts training: the environment breaks a promise that you rely on.

How to fix: replay the episode, and correct either the environment or the check.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from rlvet.adapters.importing import load_function
from rlvet.core.episode import Ending, Episode
from rlvet.core.errors import blame, user_frames
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.reproducer import Reproducer
from rlvet.core.target import ObjectRef
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.trace import last_steps
from rlvet.rollout.user_policy import UserPolicy
from rlvet.rules.rule import NotApplicable, Undecided, experiment

_HORIZON = 1000


@cache
def _function(reference: ObjectRef) -> Callable[[Episode], Any]:
    return load_function(reference, "--invariant")


def _judge(context: RuleContext, place: int, episode: Episode) -> Violation | None:
    reference, frames = context.target.invariants[place], tuple[str, ...]()
    function = context.call(UserCall.IMPORT, _function, reference)
    script = context.session.script(episode)
    try:
        result = context.call(UserCall.USER_FUNCTION, function, episode)
        if not isinstance(result, bool | np.bool_) or result:
            return None
        outcome = "returned False."
    except AssertionError as error:
        outcome, frames = f"failed: {error}" if str(error) else "failed.", user_frames(error)
    except (Exception, SystemExit) as error:
        raise blame(f"--invariant {reference.text}", error) from None
    details = {"invariant": place, "finished": episode.ending is not Ending.CONTINUES}
    violation = Violation(
        f"{reference.text} {outcome}", Reproducer((script,), details), episode.length
    )
    return replace(
        violation, cause=str(place), frames=frames, trace=last_steps(episode, episode.length)
    )


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    place = reproducer.details.get("invariant", 0)
    if place not in range(len(context.target.invariants)):
        raise Undecided("The evidence does not name its invariant.")
    episode = context.play(reproducer.episodes[-1], whole=True)
    if episode.fault:
        raise Undecided(episode.fault.message)
    unfinished = episode.ending is Ending.CONTINUES and reproducer.details.get("finished")
    return None if unfinished or not episode.length else _judge(context, place, episode)


@experiment(
    "invariant",
    Severity.ERROR,
    kinds=ENVIRONMENTS,
    recheck=observe,
    steps=6000,
    watched=False,
    wants_ending=True,
)
def check(context: RuleContext) -> list[Violation]:
    if not context.target.invariants:
        raise NotApplicable("No --invariant was given.")
    policy = context.target.policy and UserPolicy(context, context.target.policy)
    open_places, found, judged = list(range(len(context.target.invariants))), [], 0
    known_length = context.traits.time_limit or context.traits.episode_length
    horizon = max(_HORIZON, 2 * (known_length or 0))
    for number in range(context.budget.steps):
        if context.steps_left <= 0 or not open_places:
            break
        episode = context.play_new_episode(
            horizon, policy.actions() if policy and number % 2 else None, whole=True
        )
        is_cut = episode.ending is Ending.CONTINUES and (known_length or episode.length < horizon)
        if episode.fault or is_cut:
            continue
        judged += 1
        for place in list(open_places):
            if violation := _judge(context, place, episode):
                found.append(violation)
                open_places.remove(place)
    if not judged:
        raise Undecided("No episode could be played to its end.")
    return found
