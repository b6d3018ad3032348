"""Finds an environment written for the old `gym` package, which rlvet then audits in full.

The calls from before gym 0.26 are an error in a subclass of `gymnasium.Env`, whose wrappers fail
on them. A class that still belongs to `gym`, of any version, is a warning.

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


def is_old(lab: Lab) -> bool:
    return bool(_old_calls(lab)) or _belongs_to_gym(lab)


def _belongs_to_gym(lab: Lab) -> bool:
    env = lab.adapter.env
    is_from_gym = any(base.__module__ == "gym.core" for base in type(env).__mro__)
    return is_from_gym and not isinstance(env, gymnasium.Env)


def _old_calls(lab: Lab) -> list[str]:
    """Return the ways in which the environment follows the interface from before gym 0.26."""
    adapter = lab.adapter
    if not isinstance(adapter, GymnasiumAdapter):
        return []
    signs = {
        "reset() takes no seed": not adapter.takes_seed,
        "reset() returns a bare observation": adapter.dialect.bare_reset,
        "step() returns four values": adapter.dialect.step_values == 4,
    }
    return [sign for sign, shown in signs.items() if shown]


@experiment("old-interface", Severity.ERROR, steps=0, enough=0, stage=Stage.EARLY)
def check(lab: Lab) -> Sighting | None:
    if signs := _old_calls(lab):
        return Sighting(
            f"The environment uses the old gym interface, from before 0.26: {listing(signs)}.",
            Trial((Script(0, (lab.traits.calmest_action,)),)),
            severity=None if isinstance(lab.adapter.env, gymnasium.Env) else Severity.WARNING,
        )
    if _belongs_to_gym(lab):
        return Sighting(
            "The environment has today's reset() and step(), but subclasses gym.Env, which "
            "gymnasium.make and Gymnasium's wrappers refuse.",
            severity=Severity.WARNING,
            fix="Import Env and spaces from gymnasium in place of gym.",
        )
    return None
