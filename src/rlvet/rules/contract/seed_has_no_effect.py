"""Finds an environment that gives the same episode for every seed.

That is a note, as many tasks are deterministic. It is a warning when `reset` puts a fixed seed of
its own into `np_random`.

Why it hurts training: the policy can learn one action sequence by heart, and evaluation on other
seeds tells nothing new.

How to fix: pass the caller's seed on with super().reset(seed=seed), and draw the start from
self.np_random. If the task is meant to be deterministic, nothing.
"""

from dataclasses import replace

import gymnasium

from rlvet.adapters.tools.trl_env import TrlAdapter
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import divergence
from rlvet.rules.paired_play import new_scripts
from rlvet.rules.rule import Passed, experiment


@experiment(
    "seed-has-no-effect", Severity.NOTE, kinds=ENVIRONMENTS, steps=600, enough=100, compares=True
)
def check(context: RuleContext) -> Violation | Passed | None:
    scripts, own_seeds = [], set()
    for script in new_scripts(context, lengths=(5, 30, 150)):
        scripts = [script, replace(script, seed=context.sampler.seed())]
        if divergence(*map(context.play, scripts)):
            return Passed("Different seeds gave different episodes.")
        inner = context.adapter.inner
        own_seeds.add(inner.np_random_seed if isinstance(inner, gymnasium.Env) else None)
    if context.budget.steps < check.job.enough:
        return None
    message = f"Changing the seed changed nothing in {context.steps_taken:,} steps."
    if isinstance(context.adapter, TrlAdapter):
        if not (context.adapter.takes_seed and "seed" in context.adapter.reset_parameters):
            return Violation("Every episode played was the same task.")
        return Violation(
            f"reset() takes a seed. {message}", Reproducer(tuple(scripts)), None, Severity.WARNING
        )
    own_seed = own_seeds.pop() if len(own_seeds) == 1 else None
    # A generator that nobody seeded has a seed of 128 bits from the system.
    if own_seed is not None and 0 <= own_seed < 2**64:
        message += f" Whatever seed reset() is given, np_random has seed {own_seed}."
        return Violation(message, Reproducer(tuple(scripts)), severity=Severity.WARNING)
    return Violation(message)
