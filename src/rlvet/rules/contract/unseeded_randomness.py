"""Finds randomness that the seed given to `reset` does not control.

The same seed and actions are played twice, with the global generators held fixed. If two new
processes then agree with each other, the cause is left to `state-survives-reset`.

Why it hurts training: no run or failure can be repeated, and two policies cannot be compared on
the same episodes.

How to fix: call super().reset(seed=seed), and draw everything from self.np_random, not from a
generator of your own, the clock or a space's sample(). If no seed can repeat this environment,
pass --nondeterministic.
"""

from dataclasses import replace

from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.difference import episode_difference
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import contrast, drafts
from rlvet.rules.rule import Passed, Stage, experiment

_WITNESS_STEPS = 400  # Enough that two processes do not agree by luck.
_CONTROLS = 12
_LOST_ZERO = "look for `if seed:` or `seed or ...`, which lose 0, and test `seed is not None`."


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    script = trial.episodes[-1]
    first, second = lab.play(script), lab.play(script)
    sighting = contrast(lab, first, second, "The same seed and actions gave two different episodes")
    if sighting and script.seed == 0:
        reference, *others = (lab.play(replace(script, seed=1)) for _ in range(_CONTROLS))
        if not any(episode_difference(reference, other) for other in others):
            return replace(sighting, fix=f"Seed 1 does repeat: {_LOST_ZERO}")
    return sighting


@experiment(
    "unseeded-randomness",
    Severity.ERROR,
    kinds=EVERY_KIND,
    recheck=observe,
    flaky=True,
    steps=1600,
    stage=Stage.REPEATABILITY,
    compares=True,
)
def check(lab: Lab) -> Sighting | Passed | None:
    for script in drafts(lab):
        if sighting := observe(lab, Trial((script,))):
            if lab.traits.rebuilds and _new_processes_agree(lab, Trial((script,))):
                return Passed(
                    "Episodes differ, but new processes agree: the cause is earlier state."
                )
            return sighting
    return None


def _new_processes_agree(lab: Lab, trial: Trial) -> bool:
    script = trial.episodes[-1]
    affordable = min(_WITNESS_STEPS, lab.budget // 2)
    scripts = [script] * min(40, 2 + affordable // len(script.actions))
    first, second = lab.elsewhere(scripts, 0), lab.elsewhere(scripts, 0)
    if first is None or second is None:
        return False
    return not any(map(episode_difference, first, second))
