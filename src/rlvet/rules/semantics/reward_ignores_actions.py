"""Finds a reward that varies, but is the same whatever the policy does.

Pairs of episodes share a seed and are played in different ways. The rule warns if their
observations differ, and their rewards and endings never do.

Why it hurts training: the return is luck, so every policy is as good as any other, and the
learning curve is noise.

How to fix: check that the reward is computed from the current state, and not from a copy made at
reset or a variable that step() never updates.
"""

from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.rollout.difference import difference
from rlvet.rollout.features import reward_column
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import drafts
from rlvet.rules.rule import NotApplicable, Passed, experiment


@experiment("reward-ignores-actions", Severity.WARNING, steps=3000, enough=600, compares=True)
def check(lab: Lab) -> Sighting | Passed | None:
    rewards, example, pairs = [], None, 0
    for script in drafts(lab, lengths=(20, 100, 300)):
        other = Script(script.seed, lab.draft(len(script.actions)).actions)
        first, second = lab.play(script), lab.play(other)
        if difference(first.rewards, second.rewards):
            return Passed("Different play on one seed earned different rewards.")
        if difference(first.observations, second.observations):
            example, pairs = example or Trial((script, other)), pairs + 1
        rewards += first.rewards
    column = reward_column(rewards)
    if column is None or len(set(column)) < 2:
        raise NotApplicable("The reward did not vary at all here.")
    if example is None or lab.budget < check.study.enough:
        return None
    return Sighting(
        f"In {pairs} pairs of episodes with one seed and different actions, the observations "
        f"differed, but all {len(rewards):,} rewards were the same.",
        example,
    )
