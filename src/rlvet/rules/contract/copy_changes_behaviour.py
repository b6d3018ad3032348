"""Finds an environment whose pickled or deep copy behaves differently.

Copies are compared after a reset, since many sound simulators lose their mid-episode state. An
environment that cannot be copied at all is skipped.

Why it hurts training: subprocess workers, checkpoints and planners use copies, and so train or
evaluate on another task than the one you built.

How to fix: pass every constructor argument to EzPickle.__init__, or keep every setting in
__getstate__.
"""

import copy
import pickle
from collections.abc import Callable
from typing import Any

from rlvet.core.errors import describe_error
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rollout.session import Session
from rlvet.rules.comparison import contrast, drafts, hunt
from rlvet.rules.rule import NotApplicable, Stage, Undecided, experiment

_METHODS: dict[str, Callable[[Any], Any]] = {
    "deep": copy.deepcopy,
    "pickled": lambda env: pickle.loads(pickle.dumps(env)),
}


def _copies(lab: Lab) -> dict[str, Session]:
    """The copies are never closed, as they may share a handle with the original."""
    copies, failure = {}, ""
    for name, method in _METHODS.items():
        try:
            duplicate = lab.call(Call.COPY, method, lab.adapter.env)
            copies[name] = lab.beside(lab.target.adapt(duplicate, lab.traits.dialect))
        except Exception as error:
            failure = failure or describe_error(error)
    if not copies:
        raise NotApplicable(f"The environment cannot be copied: {failure}")
    return copies


def _compare(lab: Lab, copies: dict[str, Session], trial: Trial) -> Sighting | None:
    original = lab.play(trial.episodes[-1])
    for name, session in copies.items():
        situation = f"The environment and then a {name} copy of it played the same seed and actions"
        if sighting := contrast(lab, original, lab.play(trial.episodes[-1], session), situation):
            return sighting
    return None


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    if lab.traits.isolates_episodes:  # A copy would inherit what the instance had played.
        lab.renew(insist=True)
    return _compare(lab, _copies(lab), trial)


@experiment(
    "copy-changes-behaviour",
    Severity.WARNING,
    recheck=observe,
    steps=2100,
    stage=Stage.RISKY,
    compares=True,
    after=("instances-differ",),
)
def check(lab: Lab) -> Sighting | None:
    if not lab.has_time_for(builds=2):
        raise Undecided("A copy may start another instance, and --time leaves no room for that.")
    if lab.traits.isolates_episodes:
        return hunt(lab, observe, plays=3)
    copies = _copies(lab)
    sightings = (_compare(lab, copies, Trial((script,))) for script in drafts(lab, plays=3))
    return next(filter(None, sightings), None)
