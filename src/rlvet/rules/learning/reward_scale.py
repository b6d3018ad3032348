"""Finds rewards far from the size that default settings are tuned for.

Nonzero rewards whose mean size is over 100, or which never exceed 0.001, are a note. A hundred
times further out, they are a warning.

Why it hurts training: with large rewards the value loss swamps the policy's. With tiny ones, the
entropy bonus and the critic's starting noise swamp the reward.

How to fix: multiply the reward by a constant, so that a good step earns about 1, or use a wrapper
such as NormalizeReward.
"""

import numpy as np

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.numeric_sample import SAMPLE, NumericSample
from rlvet.rules.rule import NotApplicable, Undecided, analysis

_TINY, _LARGE, _FURTHER = 1e-3, 100, 100


@analysis("reward-scale", Severity.WARNING, of=SAMPLE)
def check(context: RuleContext, sample: NumericSample) -> Violation | None:
    if "reward" in context.adapter.normalises:
        raise NotApplicable("A wrapper normalises the rewards.")
    if sample.rewards is None:
        raise Undecided("Some rewards are not finite numbers.")
    sizes = np.abs(sample.rewards[sample.rewards != 0])
    if not sizes.size:
        raise NotApplicable("Blind play earned no reward to measure.")
    excess = max(sizes.mean() / _LARGE, _TINY / sizes.max())
    if excess <= 1:
        return None
    return Violation(
        f"Nonzero rewards have a mean size of {figure(sizes.mean())}, and run from "
        f"{figure(sample.rewards.min())} to {figure(sample.rewards.max())}.",
        Reproducer((sample.example,)),
        severity=None if excess > _FURTHER else Severity.NOTE,
    )
