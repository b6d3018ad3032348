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
from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.difference import divergence
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import drafts
from rlvet.rules.rule import Passed, experiment


@experiment(
    "seed-has-no-effect", Severity.NOTE, kinds=EVERY_KIND, steps=600, enough=100, compares=True
)
def check(lab: Lab) -> Sighting | Passed | None:
    scripts, own_seeds = [], set()
    for script in drafts(lab, lengths=(5, 30)):
        scripts = [script, replace(script, seed=lab.behaviours.seed())]
        if divergence(*map(lab.play, scripts)):
            return Passed("Different seeds gave different episodes.")
        inner = lab.adapter.inner
        own_seeds.add(inner.np_random_seed if isinstance(inner, gymnasium.Env) else None)
    if lab.budget < check.study.enough:
        return None
    message = f"Changing the seed changed nothing in {lab.steps_taken:,} steps."
    if isinstance(lab.adapter, TrlAdapter):
        if not (lab.adapter.takes_seed and "seed" in lab.adapter.reset_parameters):
            return Sighting("Every episode played was the same task.")
        return Sighting(
            f"reset() takes a seed. {message}", Trial(tuple(scripts)), None, Severity.WARNING
        )
    own_seed = own_seeds.pop() if len(own_seeds) == 1 else None
    # A generator that nobody seeded has a seed of 128 bits from the system.
    if own_seed is not None and 0 <= own_seed < 2**64:
        message += f" Whatever seed reset() is given, np_random has seed {own_seed}."
        return Sighting(message, Trial(tuple(scripts)), severity=Severity.WARNING)
    return Sighting(message)
