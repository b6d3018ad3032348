"""Finds an `info` that the environment overwrites after returning it.

Why it hurts training: loggers, and replay buffers that keep `info`, end up with the latest values
for every step. Keys that wrappers add also stay in it for later episodes.

How to fix: return a new dict on every call, with copies of any arrays or lists in it.
"""

from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import hunt
from rlvet.rules.overwrites import find_overwrite
from rlvet.rules.rule import experiment


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    return find_overwrite(lab, trial, "info", lambda: lab.session.originals[1])


@experiment("reused-info", Severity.WARNING, recheck=observe, steps=300)
def check(lab: Lab) -> Sighting | None:
    return hunt(lab, observe, plays=1)
