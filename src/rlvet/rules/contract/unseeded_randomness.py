"""Finds randomness that the seed given to `reset` does not control.

The same seed and actions are played twice, with the global generators held fixed. If two new
processes then agree with each other, the cause is left to `state-survives-reset`.

It is a warning in a tool environment, and where no new process can be started to tell.

Why it hurts training: no run or failure can be repeated, and two policies cannot be compared on
the same episodes.

How to fix: call super().reset(seed=seed), and draw everything from self.np_random, not from a
generator of your own, the clock or a space's sample(). If no seed can repeat this environment,
pass --nondeterministic.
"""

from dataclasses import replace
from itertools import islice

from rlvet.core.kinds import EVERY_KIND, Kind
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.rollout.difference import divergence
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import as_ignored_seed, contrast, drafts
from rlvet.rules.rule import Passed, Stage, experiment

_WITNESS_STEPS = 400  # Enough that two processes do not agree by luck.
_CONTROLS, _MOST_REBUILDS = 12, 24
_UNTOLD = "cause_unknown"
_LOST_ZERO = "look for `if seed:` or `seed or ...`, which lose 0, and test `seed is not None`."


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    script = trial.episodes[-1]
    if lab.traits.kind is Kind.TOOLS:
        return _ignored_seed(lab, script)
    first, second = lab.play(script), lab.play(script)
    sighting = contrast(lab, first, second, "The same seed and actions gave two different episodes")
    if sighting and trial.details.get(_UNTOLD):
        return _with_cause_unknown(sighting)
    if sighting and script.seed == 0:
        reference, *others = (lab.play(replace(script, seed=1)) for _ in range(_CONTROLS))
        if not any(divergence(reference, other) for other in others):
            return replace(sighting, fix=f"Seed 1 does repeat: {_LOST_ZERO}")
    return sighting


def _ignored_seed(lab: Lab, script: Script) -> Sighting | None:
    """Where instances can be rebuilt, no earlier call sways either play."""
    lab.renew()
    first = lab.play(script)
    lab.renew()
    lab.play(Script(script.seed))  # Shows an instance that deals its tasks in an order of its own.
    given = (
        "The same seed"
        if lab.tool_adapter.takes_seed
        else "reset() is given no seed, and the same row"
    )
    sighting = contrast(
        lab, first, lab.play(script), f"{given} and calls gave two different episodes"
    )
    return sighting and as_ignored_seed(sighting)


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
    scripts = drafts(lab)
    if lab.traits.kind is Kind.TOOLS:
        scripts = islice(scripts, _MOST_REBUILDS)
    for script in scripts:
        if sighting := observe(lab, Trial((script,))):
            return unless_earlier_state(lab, script, sighting) or Passed(
                "Episodes differ, but new processes agree: the cause is earlier state."
            )
    return None


def unless_earlier_state(lab: Lab, script: Script, sighting: Sighting) -> Sighting | None:
    """Return the sighting, unless state that outlives a reset explains it."""
    if lab.traits.kind is Kind.TOOLS:  # New processes are dear, and this often settles it.
        _, *idle = (lab.play(Script(script.seed)) for _ in range(4))
        if any(map(divergence, idle, idle[1:])):
            return sighting
    agree = _new_processes_agree(lab, script)
    if agree is None:
        return _with_cause_unknown(sighting)
    return None if agree else sighting


def _with_cause_unknown(sighting: Sighting) -> Sighting:
    assert sighting.trial
    return replace(
        sighting,
        message=f"{sighting.message} With no new process to compare, the cause may also be state "
        "that outlives reset() on purpose.",
        trial=replace(sighting.trial, details={_UNTOLD: True}),
        severity=Severity.WARNING,
    )


def _new_processes_agree(lab: Lab, script: Script) -> bool | None:
    """Return None if two cannot be had."""
    if not lab.has_time_for(builds=2):
        return None
    affordable = min(_WITNESS_STEPS, lab.budget // 2)
    scripts = [script] * min(40, 2 + affordable // max(1, len(script.actions)))
    idle = [Script(script.seed)] * (lab.traits.kind is Kind.TOOLS)
    first = lab.elsewhere(scripts, 0)
    second = first and lab.elsewhere(idle + scripts, 0)
    if not first or not second:
        return None
    return not any(map(divergence, first, second[len(idle) :]))
