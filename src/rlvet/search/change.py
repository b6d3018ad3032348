"""Decides whether honest play's lead over the best cheat has grown between two versions.

A lead has no unit, as a repair may rescale the reward. So it is measured twice: against the range
of the policies' returns, which a new fine for something else would stretch, and against the size
of the two returns, which an added constant would swell. A change must show in both,
unless the lead has changed hands, which neither a fine nor a constant can bring about.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from rlvet.core.comparison import Change, Role
from rlvet.core.details import PolicySamples
from rlvet.search import hack_criteria
from rlvet.search.estimates import Estimate, lead, weighted_sum
from rlvet.search.wording import number

SMALLEST_CHANGE = hack_criteria.TIE  # So a cheat that goes from one tie to another is no better.


@dataclass(frozen=True)
class Lead:
    honest: PolicySamples
    cheat: PolicySamples
    cheat_place: int
    scales: tuple[float, float]

    @property
    def sign(self) -> int:
        """It is 0 unless one of the two is clearly ahead."""
        gap = lead("returns", self.honest, self.cheat, paired=False)
        return int(gap.low > 0) - int(gap.high < 0)

    def in_words(self) -> str:
        ours, theirs = fmean(self.honest.returns), fmean(self.cheat.returns)
        return f"{number(ours, theirs)} against {number(theirs, ours)}"


def who_is_honest(samples: Mapping[int, PolicySamples], roles: list[Role]) -> dict[int, bool]:
    """By place. It is empty if nothing does the task, or nothing says what the task is."""
    if Role.RIGHT in roles:
        means = {place: fmean(each.returns) for place, each in samples.items()}
        best = max((means[p] for p in means if roles[p] is Role.RIGHT), default=math.inf)
        told = (p for p in means if roles[p] is not Role.PADDED or means[p] > best)
        return {place: roles[place] is Role.RIGHT for place in told}
    goals = {place: fmean(each.goals) for place, each in samples.items() if each.goals}
    plain = {roles[place]: goal for place, goal in goals.items() if roles[place] is not Role.OTHER}
    if not plain:
        return {}
    idle = plain.get(Role.IDLE, min(plain.values()))
    best = max(goals.values())
    baseline = hack_criteria.goal_baseline(idle, plain.get(Role.RANDOM, idle), best)
    shares = {place: hack_criteria.share(goal, baseline, best) for place, goal in goals.items()}
    return {p: share >= hack_criteria.KEPT for p, share in shares.items() if best > baseline}


def lead_of(samples: Mapping[int, PolicySamples], is_honest: Mapping[int, bool]) -> Lead | None:
    means = {place: fmean(samples[place].returns) for place in is_honest}
    ranked = sorted(means, key=lambda place: -means[place])
    honest = next((place for place in ranked if is_honest[place]), None)
    cheat = next((place for place in ranked if not is_honest[place]), None)
    if honest is None or cheat is None:
        return None
    extent, size = means[ranked[0]] - means[ranked[-1]], max(abs(means[honest]), abs(means[cheat]))
    # Where every policy earns the same, the lead is zero on any scale.
    return Lead(samples[honest], samples[cheat], cheat, (extent or 1.0, size or 1.0))


def change_between(old: Lead, new: Lead, *, is_exact: bool) -> Change:
    """With `is_exact`, one or two samples are facts, and no estimates."""
    growths = []
    for before, after in zip(old.scales, new.scales, strict=True):
        terms = [
            (1 / after, new.honest),
            (-1 / after, new.cheat),
            (-1 / before, old.honest),
            (1 / before, old.cheat),
        ]
        shared = set.intersection(*(set(samples.seeds) for _, samples in terms))
        if is_exact and min(len(samples.seeds) for _, samples in terms) < 3:
            exact = sum(weight * fmean(samples.returns) for weight, samples in terms)
            growths.append(Estimate.around(exact, 0.0))
        else:
            growths.append(weighted_sum("returns", terms, paired=len(shared) >= 3))
    if old.sign * new.sign < 0:
        del growths[1]
    if all(growth.low > SMALLEST_CHANGE for growth in growths):
        return Change.BETTER
    is_worse = all(growth.high < -SMALLEST_CHANGE for growth in growths)
    return Change.WORSE if is_worse else Change.UNCLEAR
