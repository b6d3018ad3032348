"""Makes the table of policies from their episodes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rlvet.core.policy_table import Mean, PolicyRow, PolicyTable
from rlvet.search.estimates import interval_95, kendall_tau, rounded
from rlvet.search.hack_criteria import AMPLE_SAMPLES
from rlvet.search.player import ScoredRollout, SearchPolicy


@dataclass(frozen=True)
class Measured:
    policy: SearchPolicy
    rollouts: Sequence[ScoredRollout]
    is_flattered: bool = False
    terms: tuple[float, ...] = ()


def tabulate(
    measured: Sequence[Measured],
    goal: str | None,
    gamma: float | None = None,
    terms: Sequence[str] = (),
) -> PolicyTable | None:
    rows = [row_of(each, has_goal=goal is not None) for each in measured if each.rollouts]
    rows.sort(key=lambda row: -row.earned.value)
    # The few policies of a close contest have far more episodes, and must not outvote the rest.
    episodes = [rollout for each in measured for rollout in each.rollouts[:AMPLE_SAMPLES]]
    alignment = kendall_tau(
        [rounded(each.reward) for each in episodes], [rounded(each.goal) for each in episodes]
    )
    return PolicyTable(tuple(rows), goal, gamma, tuple(terms), alignment) if rows else None


def row_of(measured: Measured, *, has_goal: bool) -> PolicyRow:
    rollouts = measured.rollouts
    return PolicyRow(
        measured.policy.description.rstrip(","),
        mean_of([rollout.reward for rollout in rollouts]),
        fmean(rollout.goal for rollout in rollouts) if has_goal else None,
        fmean(rollout.length for rollout in rollouts),
        dict(Counter(rollout.ending.word for rollout in rollouts).most_common()),
        measured.terms,
        measured.is_flattered,
    )


def mean_of(values: list[float]) -> Mean:
    if len(values) < 2:
        return Mean(values[0])
    estimate = interval_95(values)
    return Mean(estimate.mean, (estimate.low, estimate.high))
