"""Finds a `reset` without a seed that does not carry on from the last seed.

Trainers seed only the first reset. Those after it should give new episodes, and the same new
episodes in every run.

Why it hurts training: if every later episode is the same, the policy learns that one. If they
come from fresh entropy, the run's seed repeats only its first episode.

How to fix: leave the default of `seed` at None, and reseed only when it is not None, as
super().reset(seed=seed) does.
"""

from dataclasses import replace
from itertools import pairwise

from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import divergence
from rlvet.rules.paired_play import compare_plays, first_violation
from rlvet.rules.rule import experiment

_SAMPLE = 12


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    seeded = Script(reproducer.episodes[0].seed or 0)
    unseeded = Script(None, reproducer.episodes[-1].actions)
    _, first, _, second = (context.play(script) for script in (seeded, unseeded) * 2)
    situation = f"After reset(seed={seeded.seed}), a reset with no seed gave two different episodes"
    if violation := compare_plays(context, first, second, situation, earlier=[seeded]):
        return violation
    if any(divergence(first, context.play(unseeded)) for _ in range(2 * _SAMPLE)):
        return None
    others = [context.play(replace(unseeded, seed=seed)) for seed in range(_SAMPLE)]
    varied = sum(bool(divergence(a, b)) for a, b in pairwise(others))
    if varied < _SAMPLE // 2:  # Too little randomness to tell a repeat from luck.
        return None
    message = (
        f"{2 * _SAMPLE} resets in a row with no seed all gave the same episode, "
        "though different seeds give different ones."
    )
    return Violation(message, Reproducer((seeded, unseeded)))


@experiment(
    "unseeded-reset",
    Severity.WARNING,
    recheck=observe,
    flaky=True,
    steps=300,
    compares=True,
    after=("global-randomness",),
)
def check(context: RuleContext) -> Violation | None:
    return first_violation(context, observe, plays=30, lengths=(5, 20))
