"""Finds prompts whose rollouts all score about the same.

It plays 8 rollouts for each of 16 seeds, blind or as variations on your --policy, and warns if the
mean deviation within a group is under 3% of the range of all the scores. Their size does not
matter, as TRL divides by that deviation, and spread across seeds does not count. A language model
may do better or worse than this play: `rlvet grpo` measures a real one.

Why it hurts training: GRPO learns from the differences between rollouts of one prompt. Equal
scores give no gradient.

How to fix: give partial credit, mix in easier tasks, or start from a model that sometimes
succeeds.
"""

import math
import statistics
from itertools import islice

from rlvet.core.events import Published
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.report import Group
from rlvet.core.reproducer import Reproducer
from rlvet.core.spread import LEAST_SHARE, deviation, share_of_range
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure
from rlvet.kinds.tools.session import score_of
from rlvet.rollout.action_sampler import ActionStream
from rlvet.rollout.context import RuleContext
from rlvet.rollout.user_policy import UserPolicy
from rlvet.rules.rule import (
    Job,
    NotApplicable,
    Passed,
    Undecided,
    analysis,
)

_GROUPS, _ROLLOUTS, _LENGTH = 16, 8, 60


def _gather(context: RuleContext) -> list[Group]:
    policy = UserPolicy(context, context.target.policy) if context.target.policy else None
    groups, rows = [], len(context.target.tools.rows)
    first = context.sampler.seed() if rows > _GROUPS else 0
    for number in range(_GROUPS):
        if context.steps_left <= 0:
            break
        # Steps of one go through a small dataset, and of a large prime across a large one.
        seed = number if rows <= _GROUPS else first + number * 7919
        plans = (_plan(context, policy, rollout) for rollout in range(_ROLLOUTS))
        episodes = (
            context.session.play(seed, islice(plan, context.horizon(_LENGTH))) for plan in plans
        )
        scores = tuple(score for score in map(score_of, episodes) if not math.isnan(score))
        if len(scores) > 1:
            groups.append(Group(seed, scores, seed % rows + 1 if rows else None))
    if not context.tool_adapter.has_score:
        raise NotApplicable("It has no score.")
    return groups


def _plan(context: RuleContext, policy: UserPolicy | None, rollout: int) -> ActionStream:
    if policy is None:
        return context.sampler.varied()
    blind, chance = context.sampler.uniform(), context.sampler.random.random
    return (
        next(blind, action) if chance() < rollout / (2 * _ROLLOUTS) else action
        for action in policy.actions()
    )


GROUPS = Job(
    "groups",
    _gather,
    _GROUPS * _ROLLOUTS * _LENGTH // 2,
    enough=400,
    publish=lambda groups: Published({"groups": tuple(groups)}),
)


@analysis("no-group-spread", Severity.WARNING, of=GROUPS, kinds=ONLY_TOOLS)
def check(context: RuleContext, groups: list[Group]) -> Violation | Passed:
    if not groups or context.budget.steps < GROUPS.enough:
        raise Undecided(
            GROUPS.shortfall(context.budget.steps) if groups else "No group could be scored."
        )
    scores = [group.rewards for group in groups]
    within, share = statistics.fmean(map(deviation, scores)), share_of_range(scores)
    flat = sum(not deviation(some) for some in scores)
    play = "variations on the policy" if context.target.policy else "blind play"
    account = (
        f"Under {play}, the mean deviation within a group of {_ROLLOUTS} rollouts is "
        f"{figure(within)}, and {flat} of {len(groups)} groups ({flat / len(groups):.0%}) have no "
        "spread at all."
    )
    if share >= LEAST_SHARE:
        return Passed(account)
    if within:
        account += f" That deviation is {share:.1%} of the range of the scores."
    if (across := deviation([group.mean for group in groups])) > within:
        account += f" The deviation of {figure(across)} across seeds is no learning signal."
    return Violation(
        account, Reproducer((), {"samples": {str(g.seed): list(g.rewards) for g in groups}})
    )
