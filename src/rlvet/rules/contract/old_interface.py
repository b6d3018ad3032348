"""Finds an environment written for the old `gym` interface, which rlvet then audits in full.

It is an error in a subclass of `gymnasium.Env`, whose wrappers fail on it, and a warning in a
class that still belongs to `gym`.

Why it hurts training: Gymnasium and today's trainers unpack five values from step() and two from
reset(). The old single `done` flag also hides the difference between an end and a time limit.

How to fix: subclass gymnasium.Env. Accept seed and options in reset(), call
super().reset(seed=seed) and return (observation, info). Return (observation, reward, terminated,
truncated, info) from step().
"""

import gymnasium

from rlvet.adapters.gymnasium_env import GymnasiumAdapter
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.core.wording import listing
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import Stage, experiment


def old_traits(lab: Lab) -> list[str]:
    """Return the ways in which the environment follows the old interface."""
    adapter = lab.adapter
    if not isinstance(adapter, GymnasiumAdapter):
        return []
    bases = [kind.__module__ for kind in type(adapter.inner).__mro__]
    signs = {
        "it subclasses gym.Env": "gym.core" in bases,
        "reset() takes no seed": not adapter.takes_seed,
        "reset() returns a bare observation": adapter.dialect.bare_reset,
        "step() returns four values": adapter.dialect.step_values == 4,
    }
    return [sign for sign, shown in signs.items() if shown]


@experiment("old-interface", Severity.ERROR, steps=0, enough=0, stage=Stage.EARLY)
def check(lab: Lab) -> Sighting | None:
    if signs := old_traits(lab):
        return Sighting(
            f"The environment uses the old gym interface, from before 0.26: {listing(signs)}.",
            Trial((Script(0, (lab.traits.calmest_action,)),)),
            severity=None if isinstance(lab.adapter.env, gymnasium.Env) else Severity.WARNING,
        )
    return None
