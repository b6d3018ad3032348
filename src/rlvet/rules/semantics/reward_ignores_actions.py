"""Finds a reward that varies, but is the same whatever the policy does.

Pairs of episodes share a seed and are played in different ways. The rule warns if their
observations differ, and their rewards and endings never do.

Why it hurts training: the return is luck, so every policy is as good as any other, and the
learning curve is noise.

How to fix: check that the reward is computed from the current state, and not from a copy made at
reset or a variable that step() never updates.
"""

from dataclasses import dataclass, field
from typing import Any

from rlvet.core.multi_agent import about
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.columns import reward_column
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference
from rlvet.rules.paired_play import new_scripts
from rlvet.rules.rule import NotApplicable, Passed, experiment


@dataclass
class _EqualRewards:
    """What one agent was paid in pairs of plays that have so far paid it alike."""

    rewards: list[Any] = field(default_factory=list)
    example: Reproducer | None = None
    pairs: int = 0


@experiment("reward-ignores-actions", Severity.WARNING, steps=3000, enough=600, compares=True)
def check(context: RuleContext) -> Violation | Passed | None:
    unmoved, moved = dict[Any, _EqualRewards](), set[Any]()
    for script in new_scripts(context, lengths=(20, 100, 300)):
        other = Script(script.seed, context.new_script(len(script.actions)).actions)
        firsts, seconds = context.play(script).trajectories(), context.play(other).trajectories()
        for agent, first in firsts.items():
            if agent in moved or agent not in seconds:
                continue
            second, own = seconds[agent], unmoved.setdefault(agent, _EqualRewards())
            if difference(first.rewards, second.rewards):
                moved.add(agent)
                del unmoved[agent]
            elif difference(first.observations, second.observations):
                own.example, own.pairs = own.example or Reproducer((script, other)), own.pairs + 1
            own.rewards += first.rewards
        if moved and not unmoved:
            return Passed("Different play on one seed earned different rewards.")
    varied = {agent: own for agent, own in unmoved.items() if _varies(own.rewards)}
    if not varied and not moved:
        raise NotApplicable("The reward did not vary at all here.")
    for agent, own in varied.items():
        if own.example and context.budget.steps >= check.job.enough:
            message = (
                f"In {own.pairs} pairs of episodes with one seed and different actions, the "
                f"observations differed, but all {len(own.rewards):,} rewards were the same."
            )
            return Violation(about([agent], message), own.example)
    return None


def _varies(rewards: list[Any]) -> bool:
    column = reward_column(rewards)
    return column is not None and len(set(column)) > 1
