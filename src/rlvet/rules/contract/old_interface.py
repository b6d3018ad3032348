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
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import listing
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import Stage, experiment


def is_old(context: RuleContext) -> bool:
    return bool(_old_calls(context)) or _belongs_to_gym(context)


def _belongs_to_gym(context: RuleContext) -> bool:
    env = context.adapter.env
    is_from_gym = any(base.__module__ == "gym.core" for base in type(env).__mro__)
    return is_from_gym and not isinstance(env, gymnasium.Env)


def _old_calls(context: RuleContext) -> list[str]:
    """Return the ways in which the environment follows the interface from before gym 0.26."""
    adapter = context.adapter
    if not isinstance(adapter, GymnasiumAdapter):
        return []
    signs = {
        "reset() takes no seed": not adapter.takes_seed,
        "reset() returns a bare observation": adapter.convention.bare_reset,
        "step() returns four values": adapter.convention.step_values == 4,
    }
    return [sign for sign, shown in signs.items() if shown]


@experiment("old-interface", Severity.ERROR, steps=0, enough=0, stage=Stage.EARLY)
def check(context: RuleContext) -> Violation | None:
    if signs := _old_calls(context):
        return Violation(
            f"The environment uses the old gym interface, from before 0.26: {listing(signs)}.",
            Reproducer((Script(0, (context.traits.no_op_action,)),)),
            severity=None if isinstance(context.adapter.env, gymnasium.Env) else Severity.WARNING,
        )
    if _belongs_to_gym(context):
        return Violation(
            "The environment has today's reset() and step(), but subclasses gym.Env, which "
            "gymnasium.make and Gymnasium's wrappers refuse.",
            severity=Severity.WARNING,
            fix="Import Env and spaces from gymnasium in place of gym.",
        )
    return None
