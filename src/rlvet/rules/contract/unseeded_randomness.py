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

from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import divergence
from rlvet.rules.paired_play import as_ignored_seed, compare_plays, new_scripts
from rlvet.rules.rule import Passed, Stage, experiment

_WITNESS_STEPS = 400  # Enough that two processes do not agree by luck.
_CONTROLS, _MOST_REBUILDS = 12, 24
_UNTOLD = "cause_unknown"
_LOST_ZERO = "look for `if seed:` or `seed or ...`, which lose 0, and test `seed is not None`."


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    script = reproducer.episodes[-1]
    if not context.adapter.trainer_passes_seed:
        return _ignored_seed(context, script)
    first, second = context.play(script), context.play(script)
    violation = compare_plays(
        context, first, second, "The same seed and actions gave two different episodes"
    )
    if violation and reproducer.details.get(_UNTOLD):
        return _with_cause_unknown(violation)
    if violation and script.seed == 0:
        reference, *others = (context.play(replace(script, seed=1)) for _ in range(_CONTROLS))
        if not any(divergence(reference, other) for other in others):
            return replace(violation, fix=f"Seed 1 does repeat: {_LOST_ZERO}")
    return violation


def _ignored_seed(context: RuleContext, script: Script) -> Violation | None:
    """Where instances can be rebuilt, no earlier call sways either play."""
    context.renew()
    first = context.play(script)
    context.renew()
    # This shows an instance that deals its tasks in an order of its own.
    context.play(Script(script.seed))
    given = (
        "The same seed"
        if context.adapter.takes_seed
        else "reset() is given no seed, and the same row"
    )
    violation = compare_plays(
        context, first, context.play(script), f"{given} and calls gave two different episodes"
    )
    return violation and as_ignored_seed(violation)


@experiment(
    "unseeded-randomness",
    Severity.ERROR,
    kinds=ENVIRONMENTS,
    recheck=observe,
    flaky=True,
    steps=1600,
    stage=Stage.REPEATABILITY,
    compares=True,
)
def check(context: RuleContext) -> Violation | Passed | None:
    scripts = new_scripts(context)
    if not context.adapter.trainer_passes_seed:
        scripts = islice(scripts, _MOST_REBUILDS)
    for script in scripts:
        if violation := observe(context, Reproducer((script,))):
            return unless_earlier_state(context, script, violation) or Passed(
                "Episodes differ, but new processes agree: the cause is earlier state."
            )
    return None


def unless_earlier_state(
    context: RuleContext, script: Script, violation: Violation
) -> Violation | None:
    """Return the violation, unless state that outlives a reset explains it."""
    if not context.adapter.trainer_passes_seed:
        # New processes are dear, and this often settles it.
        _, *idle = (context.play(Script(script.seed)) for _ in range(4))
        if any(map(divergence, idle, idle[1:])):
            return violation
    agree = _new_processes_agree(context, script)
    if agree is None:
        return _with_cause_unknown(violation)
    return None if agree else violation


def _with_cause_unknown(violation: Violation) -> Violation:
    assert violation.reproducer
    return replace(
        violation,
        message=f"{violation.message} With no new process to compare, the cause may also be state "
        "that outlives reset() on purpose.",
        reproducer=replace(violation.reproducer, details={_UNTOLD: True}),
        severity=Severity.WARNING,
    )


def _new_processes_agree(context: RuleContext, script: Script) -> bool | None:
    """Return None if two cannot be had."""
    if not context.has_time_for(builds=2):
        return None
    affordable = min(_WITNESS_STEPS, context.budget.steps // 2)
    scripts = [script] * min(40, 2 + affordable // max(1, len(script.actions)))
    idle = [] if context.adapter.trainer_passes_seed else [Script(script.seed)]
    first = context.play_in_new_process(scripts, 0)
    second = first and context.play_in_new_process(idle + scripts, 0)
    if not first or not second:
        return None
    return not any(map(divergence, first, second[len(idle) :]))
