"""Finds a score that does not reach TRL's trainer by itself.

The trainer adds get_reward() to the reward functions that it is given. It never reads a `reward`
attribute. A reward function that does not give one score for each rollout of a group is an error.

Why it hurts training: the model is trained on the other reward functions alone, or the trainer
refuses to start for want of one.

How to fix: add a method get_reward(self) that returns the score. If a reward function does that
already, give it with --reward.
"""

from rlvet.core.grpo import RewardSource
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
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
_REPLACED = (
    "To train on this score, return it from get_reward(). To audit the sum of the two, write the "
    "function as TRL takes it, with the parameters (environments, **kwargs)."
)
_ONE_EACH = "Return a list with one score for each of `completions`, or TRL raises ValueError."


@experiment(
    "reward-not-read", Severity.WARNING, kinds=ONLY_TOOLS, steps=10, enough=0, stage=Stage.EARLY
)
def check(context: RuleContext) -> Violation | Passed:
    adapter = trl_adapter(context)
    episode = context.play_new_episode(context.budget.steps, context.sampler.uniform())
    rewards = adapter.rewards
    if rewards.source is None:
        return Violation(
            "It has no get_reward() and no `reward` attribute, so rlvet has no score to audit."
        )
    if rewards.source is RewardSource.ATTRIBUTE:
        message = "The score is in a `reward` attribute, which TRL never reads."
        return Violation(message, fix=_FUNCTION)
    if rewards.source is RewardSource.FUNCTION and rewards.has_get_reward:
        message = "rlvet scored by --reward alone, and TRL always counts get_reward()."
        return Violation(message, severity=Severity.NOTE, fix=_REPLACED)
    if rewards.reads_text and not episode.fault:
        arguments = adapter.env, adapter.reward_arguments()
        if problem := context.call(UserCall.STEP, rewards.miscount, *arguments):
            return Violation(f"{problem}.", severity=Severity.ERROR, fix=_ONE_EACH)
    return Passed(f"The score comes from {rewards.source}.")
