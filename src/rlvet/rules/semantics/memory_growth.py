"""Finds memory that keeps growing from episode to episode.

Equal rounds of long and short episodes are played, and memory is measured after a reset in each:
Python's and NumPy's allocations exactly, and native ones by the size of the process and its
children. Growth counts if it is at least 200 bytes a step and has not slowed by the last round, so
a cache that fills up passes.

Why it hurts training: a run takes millions of steps in several copies, and is killed hours in.

How to fix: look for a list, cache or simulator object that reset() or step() adds to and nothing
clears.
"""

import gc
import tracemalloc
from contextlib import suppress

import numpy as np
import psutil

from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.memory import held_by
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import size
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import Passed, Stage, experiment

_ROUNDS, _FEWEST_ROUNDS = 18, 4
_BYTES_A_STEP = 200
_LEAST_TRACED, _LEAST_RESIDENT = 30e3, 500e3  # Bytes a round; less is the allocator's noise.
_PLENTY = 300e6


@experiment(
    "memory-growth",
    Severity.WARNING,
    kinds=ENVIRONMENTS,
    steps=7200,
    enough=360,
    stage=Stage.EARLY,
    watched=False,
    seconds_a_step=30e-6,
)
def check(context: RuleContext) -> Violation | Passed:
    round_steps = max(10, context.budget.steps // _ROUNDS)
    least = np.maximum((_LEAST_TRACED, _LEAST_RESIDENT), _BYTES_A_STEP * round_steps)
    _play_round(context, round_steps)  # Fills caches and loads whatever loads late.
    tracemalloc.start()
    try:
        levels, resets, first_step = [_measure(context)], 0, context.steps_taken
        while True:
            resets += _play_round(context, round_steps)
            levels.append(_measure(context))
            growth = np.diff(levels, axis=0)
            growing = _steady(growth, least)
            if len(growth) >= _FEWEST_ROUNDS and (
                not growing.any()
                or context.steps_left < round_steps
                or growth.sum(0).max() > _PLENTY
            ):
                break
    finally:
        tracemalloc.stop()
    steps = context.steps_taken - first_step
    if not growing.any():
        return Passed(f"No steady growth over {steps:,} steps and {resets:,} resets.")
    total = growth.sum(axis=0)[np.argmax(growing)]
    return Violation(
        f"Memory grew by {size(total)} over {steps:,} steps and {resets:,} resets, and was still "
        f"growing: about {size(total / max(1, steps) * 1e6)} for a million such steps, unless "
        "it is a cache with a larger limit.",
        Reproducer((context.new_script(10),)),
    )


def _steady(growth: np.ndarray, least: np.ndarray) -> np.ndarray:
    """For each measure, whether the last rounds all grew about as fast as the first."""
    recent = growth[-_FEWEST_ROUNDS:]
    if len(recent) < _FEWEST_ROUNDS:
        return np.ones(2, bool)
    bar = np.maximum(least, growth[:_FEWEST_ROUNDS].mean(axis=0) / 3)
    return (recent[:2].mean(axis=0) > bar) & (recent[2:].mean(axis=0) > bar)


def _play_round(context: RuleContext, steps: int) -> int:
    """Spend half on episodes played out, and half on many resets. Return the number of resets."""
    stop, resets = context.steps_taken + steps, 0
    while (left := stop - context.steps_taken) > 0 and resets < steps:
        context.play_new_episode(left - steps // 2 if left > steps // 2 else min(left, 4))
        resets += 1
    return resets


def _measure(context: RuleContext) -> tuple[int, int]:
    context.play(Script(0))
    context.session.history.clear()
    gc.collect()
    process, resident = psutil.Process(), 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            resident += held_by(member)
    return tracemalloc.get_traced_memory()[0], resident
