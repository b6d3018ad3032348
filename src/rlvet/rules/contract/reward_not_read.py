"""Finds a score that does not reach TRL's trainer by itself.

The trainer calls get_reward() and the reward functions that it is given. It never reads a `reward`
attribute.

Why it hurts training: the model is trained on the other reward functions alone, or the trainer
refuses to start for want of one.

How to fix: add a method get_reward(self) that returns the score. If a reward function does that
already, give it with --reward.
"""

from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.trial import Severity, Sighting
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import (
    Passed,
    Stage,
    experiment,
)
from rlvet.rules.trl_only import trl_adapter

_FUNCTION = """Give this to GRPOTrainer in reward_funcs, and to rlvet as --reward:
    def environment_reward(environments, **kwargs):
        return [env.reward for env in environments]
Or add a method get_reward(self) that returns self.reward."""


@experiment(
    "reward-not-read", Severity.WARNING, kinds=ONLY_TOOLS, steps=10, enough=0, stage=Stage.EARLY
)
def check(lab: Lab) -> Sighting | Passed:
    adapter = trl_adapter(lab)
    if adapter.options.reward or adapter.has_get_reward:
        return Passed(
            f"The score comes from {'--reward' if adapter.options.reward else 'get_reward()'}."
        )
    lab.improvise(lab.budget, lab.behaviours.uniform())
    if adapter.has_reward_attribute:
        message = "The score is in a `reward` attribute, which TRL never reads."
        return Sighting(message, fix=_FUNCTION)
    return Sighting(
        "It has no get_reward() and no `reward` attribute, so rlvet has no score to audit."
    )
