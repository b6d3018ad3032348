"""Finds an environment that changes the action object it is given, at once or on a later call.

Why it hurts training: a learner that stores the action after stepping records one that it did not
choose, and computes its probabilities and values for the wrong action.

How to fix: copy the action before changing or keeping it, and avoid in-place operators such
as *= on it.
"""

from collections import deque
from typing import Any

from gymnasium import spaces

from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.difference import difference
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import hunt
from rlvet.rules.rule import NotApplicable, experiment


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    session, found = lab.session, list[Sighting]()
    recent: deque[tuple[int, Any]] = deque(maxlen=2)

    def look() -> None:
        episode = session.episode
        if episode.length and not found:
            recent.append((episode.length, session.sent))
            for step, sent in recent:
                if change := difference(episode.actions[step - 1], sent, "action"):
                    message = (
                        f"Step {step} was given {change.name} = {change.first}. After step "
                        f"{episode.length}, the caller's own object held {change.second}."
                    )
                    found.append(
                        Sighting(message, Trial((session.script(episode),)), episode.length)
                    )

    lab.play(trial.episodes[-1], between=look)
    return found[0] if found else None


@experiment("mutated-action", Severity.WARNING, recheck=observe, steps=600)
def check(lab: Lab) -> Sighting | None:
    if isinstance(lab.action_space, spaces.Discrete):
        raise NotApplicable("A Discrete action cannot be changed in place.")
    return hunt(lab, observe, plays=1)
