"""Notes an `info` that differs between two plays of the same seed and actions.

Why it hurts training: it does no harm if the value is a timing or a count of episodes. A logged
score that cannot be repeated does, and Gymnasium's checker rejects either.

How to fix: compute the value from this episode alone, or leave it out of info.
"""

from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.core.wording import moment
from rlvet.rollout.difference import difference
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import hunt
from rlvet.rules.rule import experiment


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    first, second = (lab.play(trial.episodes[-1], whole=True) for _ in range(2))
    for step, infos in enumerate(zip(first.infos, second.infos, strict=False)):
        if change := difference(*infos, "info"):
            message = (
                f"With the same seed and actions, {change.name} {moment(step)} was "
                f"{change.first} and then {change.second}."
            )
            return Sighting(message, Trial((lab.session.script(first, step),)), step)
    return None


@experiment(
    "unrepeatable-info", Severity.NOTE, recheck=observe, steps=200, compares=True, watched=False
)
def check(lab: Lab) -> Sighting | None:
    return hunt(lab, observe, lengths=(10, 40))
