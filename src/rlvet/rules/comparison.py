"""Plays the same seed and actions twice, changing one thing that must not matter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from rlvet.core.episode import Episode
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.rollout.difference import divergence
from rlvet.rollout.lab import Lab
from rlvet.rollout.trace import last_steps
from rlvet.rules.rule import Recheck, Undecided

LENGTHS = (10, 60, 60, 300)
_CONTROLS = 2
_IGNORED_SEED_FIX = (
    "Take the task from the dataset's row, or draw it from random.Random(seed) with a `seed` "
    "column. Otherwise one group's rollouts get different tasks, and luck enters the advantage. "
    "If only an id or a time differs, that does no harm."
)


def drafts(lab: Lab, plays: int = 2, lengths: Sequence[int] = LENGTHS) -> Iterator[Script]:
    """Yield scripts while the budget lasts, each short enough to be played `plays` times."""
    for number, length in zip(range(lab.budget), cycle(lengths)):
        if lab.steps_left <= 0:
            return
        script = lab.draft(min(length, lab.steps_left // plays))
        # `if seed:` is a common way to lose seed 0.
        yield replace(script, seed=0) if number == 0 else script


def hunt(
    lab: Lab, observe: Recheck, plays: int = 2, lengths: Sequence[int] = LENGTHS
) -> Sighting | None:
    """Return the first sighting from trials of one episode each."""
    trials = (Trial((script,)) for script in drafts(lab, plays, lengths))
    return next(filter(None, (observe(lab, trial) for trial in trials)), None)


def contrast(
    lab: Lab, first: Episode, second: Episode, situation: str, earlier: Sequence[Script] = ()
) -> Sighting | None:
    """Report how two plays differ, if they do by more than rounding."""
    change = divergence(first, second)
    if change is None:
        return None
    message = f"{situation}: {change}."
    if change.slight:
        message += " It may have grown from a rounding error."
    longer = max(first, second, key=lambda episode: len(episode.actions))
    return Sighting(
        message,
        Trial((*earlier, lab.session.script(longer, change.step))),
        change.step,
        Severity.WARNING if change.slight else None,
        trace=last_steps(second, change.step),
    )


def require_repeat(lab: Lab, script: Script, first: Episode) -> None:
    """Before a difference is blamed on what was changed, it must go when nothing is."""
    for _ in range(_CONTROLS):
        if change := divergence(first, lab.play(script)):
            raise Undecided(f"Two plays differ even when nothing is changed: {change}.")


def as_ignored_seed(sighting: Sighting) -> Sighting:
    """In a tool environment it is only a warning, since TRL passes no seed itself."""
    return replace(sighting, severity=Severity.WARNING, fix=_IGNORED_SEED_FIX)
