"""Finds state that two instances share, such as a class attribute or a module's variable.

An episode is played alone, and again while a second instance plays beside it. A simulator that
allows only one instance is skipped.

Why it hurts training: in a vector environment, or with a separate one for evaluation, each copy
changes the others' episodes.

How to fix: create mutable state in the constructor or reset(), on self, and not in the class
body, a default argument or the module.
"""

from collections.abc import Iterable

from rlvet.core.episode import Ending, Episode
from rlvet.core.errors import UsageError
from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.rollout.lab import Lab
from rlvet.rollout.masks import legalise
from rlvet.rollout.session import Session
from rlvet.rules.comparison import contrast, drafts, require_repeat
from rlvet.rules.rule import NotApplicable, Stage, Undecided, experiment

_NEIGHBOUR_EPISODE = 25


def _neighbour(lab: Lab) -> Session:
    inner = lab.adapter.inner
    if lab.target.is_instance:
        raise NotApplicable("The target is one instance. Name its class or a factory to test this.")
    try:
        adapter = lab.build()
    except UsageError as error:
        cause = str(error).splitlines()[0]
        raise NotApplicable(f"It allows one instance at a time. {cause}") from None
    if adapter.inner is inner:
        raise NotApplicable("The factory always returns the same instance.")
    neighbour = lab.beside(adapter)
    if fault := neighbour.reset(0).fault:
        lab.close_quietly(adapter)
        raise NotApplicable(f"It allows one instance at a time: a second one's {fault.message}")
    return neighbour


def _compare(lab: Lab, neighbour: Session, script: Script, alone: Episode) -> Sighting | None:
    noise = lab.behaviours_for(lambda: neighbour, script.seed or 0)

    def disturb() -> None:
        episode = neighbour.episode
        over = episode.fault or episode.ending is not Ending.CONTINUES
        if over or episode.length >= _NEIGHBOUR_EPISODE or not lab.session.episode.length:
            episode = neighbour.reset(noise.seed())
        if not episode.fault:
            neighbour.step(legalise(noise.space, next(noise.uniform(), None), episode.masks[-1], 0))

    beside = lab.play(script, between=disturb)
    if beside.fault and not alone.fault and not beside.length:
        raise NotApplicable(f"It allows one instance at a time: the first's {beside.fault.message}")
    situation = "The same seed and actions were played alone and then beside a second instance"
    if sighting := contrast(lab, alone, beside, situation):
        require_repeat(lab, script, alone)
    return sighting


def _first_difference(lab: Lab, scripts: Iterable[Script]) -> Sighting | None:
    neighbour = None
    try:
        for script in scripts:
            alone = lab.play(script)  # The first time, before a constructor can have done harm.
            neighbour = neighbour or _neighbour(lab)
            if sighting := _compare(lab, neighbour, script, alone):
                return sighting
        return None
    finally:
        if neighbour:
            lab.close_quietly(neighbour.adapter)
        lab.retire_after_task()


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    return _first_difference(lab, trial.episodes[-1:])


@experiment(
    "state-shared-between-instances",
    Severity.ERROR,
    kinds=EVERY_KIND,
    recheck=observe,
    steps=1200,
    stage=Stage.RISKY,
    compares=True,
    after=("global-randomness",),
)
def check(lab: Lab) -> Sighting | None:
    if not lab.has_time_for(builds=1):
        raise Undecided("--time leaves no room to start a second instance.")
    return _first_difference(lab, drafts(lab, plays=3))
