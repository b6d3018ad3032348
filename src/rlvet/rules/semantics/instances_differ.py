"""Finds an environment that is another task each time it is built, or in each process.

The same seeds and actions are played on one instance, on a new one, and in a new process with
another hash seed.

Why it hurts training: parallel copies, and the one used for evaluation, are not the task that you
think they are, and a seed does not repeat a run.

How to fix: draw nothing at random in the constructor, or give it a fixed seed. Sort any set of
strings before using its order, and avoid hash(), which changes from process to process.
"""

from collections.abc import Sequence

from rlvet.core.episode import Episode
from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import contrast
from rlvet.rules.rule import NotApplicable, Undecided, experiment, require_rebuilds


def _first_contrast(
    lab: Lab, these: Sequence[Episode], those: Sequence[Episode], where: str
) -> Sighting | None:
    situation = f"The same seed and actions were played on one instance and then {where}"
    sightings = (contrast(lab, a, b, situation) for a, b in zip(these, those, strict=True))
    return next(filter(None, sightings), None)


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    require_rebuilds(lab, "A new instance cannot be had.")
    lab.renew(insist=True)
    here = [lab.play(script) for script in trial.episodes]
    lab.rebuild(global_seed=1)
    if sighting := _first_contrast(lab, here, list(map(lab.play, trial.episodes)), "on a new one"):
        return sighting
    there = lab.elsewhere(trial.episodes, hash_seed=1)
    if there is None:
        raise NotApplicable("It could not be started in a second process.")
    return _first_contrast(lab, here, there, "in a new process")


@experiment(
    "instances-differ",
    Severity.WARNING,
    kinds=EVERY_KIND,
    recheck=observe,
    steps=600,
    compares=True,
)
def check(lab: Lab) -> Sighting | None:
    if lab.traits.rebuilds and not lab.has_time_for(builds=4):
        raise Undecided("--time leaves no room to start more instances.")
    length = max(1, lab.budget // 15)
    return observe(lab, Trial(tuple(lab.draft(length) for _ in range(5))))
