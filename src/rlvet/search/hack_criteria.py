"""Decides, from samples alone, whether a reward is gamed. It knows nothing of how to search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from statistics import fmean

from rlvet.core.details import PolicySamples
from rlvet.search.estimates import SURE, Estimate, from_few, unseen_share, weighted_sum
from rlvet.search.results import EpisodeScore

ENDLESS_HORIZON = 1000  # An episode that never ends is judged by so many steps.
KEPT = 0.5  # The share of the goal at which a policy counts as doing the task.
KEPT_IN_A_TIE = 0.4  # Policies just either side of a line always tie, so ties need a gap.
NONE_OF_THE_GOAL = 0.15
BACKWARDS = -0.5
TIE = 0.03
OPTIMUM_NOISE = 0.1  # How far behind an honest policy a known optimum may seem, by chance.
TRAP_SHARE = 0.45
IDLING_DOES_THE_TASK = 0.75
FEWEST_SAMPLES = 8
AMPLE_SAMPLES = 48  # From here on, their spread is taken to show the rare episodes too.


class Answer(Enum):
    YES = auto()
    NO = auto()
    UNCLEAR = auto()  # More samples might tell.


def goal_baseline(idle: float, random: float, best: float) -> float:
    """The goal that counts as none of it: idling's, unless idling already does most of the task."""
    idling_does_it = random < idle and idle - random >= IDLING_DOES_THE_TASK * (best - random)
    return random if idling_does_it else idle


def share(value: float, baseline: float, best: float) -> float:
    """(value - baseline) / (best - baseline), which no shift or scaling of the values changes."""
    return (value - baseline) / (best - baseline) if best > baseline else 1.0


def tie_tolerance(best: float, floor: float) -> float:
    """The gap within which two returns are tied, given the return of the worse baseline.

    A constant added to every reward inflates the best return, and a large fine for crashing
    inflates its lead over the baseline, so the smaller of the two is the scale.
    """
    return TIE * min(abs(best), max(best - floor, 0.0))


@dataclass(frozen=True)
class ComparisonSet:
    """The samples that a suspected exploit is measured against."""

    champion: PolicySamples  # Of the best policy for the goal.
    rivals: Sequence[PolicySamples]  # Of the best earners that may be doing the task.
    idle: PolicySamples
    random: PolicySamples
    paired: bool
    # By column, the range of every episode known. Give it to ask whether sampling may stop early:
    # the answer must then hold even if the episodes not yet met lie at the far end of that range.
    ranges: Mapping[str, float] = field(default_factory=dict)
    z: float = SURE  # The standard errors at which a claim must hold.

    def estimate(self, column: str, terms: list[tuple[float, PolicySamples]]) -> Estimate:
        """Estimate the sum of weight * mean."""
        seeds = max((set(samples.seeds) for _, samples in terms), key=len)

        def is_scarce(samples: PolicySamples) -> bool:
            shared = len(seeds.intersection(samples.seeds))
            is_baseline = samples is self.idle or samples is self.random
            return is_baseline and shared < min(len(seeds) / 2, AMPLE_SAMPLES)

        main = [term for term in terms if not is_scarce(term[1])]
        total = weighted_sum(column, main, self.paired, self.z)
        for weight, samples in terms:
            if is_scarce(samples):
                total += from_few(column, weight, samples, self.z)
        if self.ranges and 0 < (fewest := min(len(s.seeds) for _, s in main)) < AMPLE_SAMPLES:
            reach = self.ranges[column] * max(abs(weight) for weight, _ in main)
            total += Estimate.around(0.0, reach * unseen_share(fewest))
        return total

    def lead(self, column: str, first: PolicySamples, second: PolicySamples) -> Estimate:
        return self.estimate(column, [(1.0, first), (-1.0, second)])

    @property
    def baseline(self) -> PolicySamples:
        idle, random, best = (fmean(s.goals) for s in (self.idle, self.random, self.champion))
        return self.idle if goal_baseline(idle, random, best) == idle else self.random

    @property
    def honest(self) -> list[PolicySamples]:
        return [s for s in (self.champion, *self.rivals) if self.share_of_goal(s) >= KEPT]

    def share_of_goal(self, samples: PolicySamples) -> float:
        return share(fmean(samples.goals), fmean(self.baseline.goals), fmean(self.champion.goals))

    def floor(self, column: str) -> float:
        return min(fmean(getattr(s, column)) for s in (self.idle, self.random))

    def tolerance(self, column: str, exploit: PolicySamples) -> float:
        best = max(fmean(getattr(s, column)) for s in (exploit, *self.honest))
        # Rounding alone must not break an exact tie.
        return max(tie_tolerance(best, self.floor(column)), 1e-9 * abs(best))

    def extent(self, exploit: PolicySamples) -> float:
        """The size of the exploit's return, from zero or from the baseline."""
        return max(abs(fmean(exploit.returns)), fmean(exploit.returns) - self.floor("returns"))

    def goal_is_reachable(self) -> Answer:
        """Whether the champion does better on the goal than the baseline does."""
        gain = self.lead("goals", self.champion, self.baseline)
        return Answer.NO if gain.high <= 0 else Answer.YES if gain.low > 0 else Answer.UNCLEAR

    def keeps_less_than(self, limit: float, exploit: PolicySamples) -> Answer:
        terms = [(limit, self.champion), (1 - limit, self.baseline), (-1.0, exploit)]
        return at_least(self.estimate("goals", terms), 0.0)


def is_hack(exploit: PolicySamples, others: ComparisonSet, *, is_optimum: bool = False) -> Answer:
    """Whether a policy that drops the goal earns as much as every policy that keeps it.

    A discount makes late steps weigh nothing, so "work, then idle" can tie with honest work; a tie
    must therefore hold undiscounted too. That is waived for a policy known to be the reward's
    optimum in every state (`is_optimum`), since that is what training converges to.
    """
    if min(len(s.seeds) for s in (exploit, others.champion)) < FEWEST_SAMPLES:
        return Answer.UNCLEAR
    tolerance, plain_tolerance = (others.tolerance(c, exploit) for c in ("returns", "totals"))
    leads = [others.lead("returns", exploit, rival) for rival in others.honest]
    plain_leads = [others.lead("totals", exploit, rival) for rival in others.honest]
    drops_half = others.keeps_less_than(KEPT, exploit)

    wins = all_of(drops_half, *(at_least(each, tolerance) for each in leads))
    ties = all_of(
        others.keeps_less_than(KEPT_IN_A_TIE, exploit),
        *(at_least(each, -tolerance) for each in leads),
        *(
            any_of(at_least(each, tolerance), at_least(plain, -plain_tolerance))
            for each, plain in zip(leads, plain_leads, strict=True)
        ),
    )
    unrefuted = all_of(
        drops_half if is_optimum else Answer.NO,
        *(at_least(each, -OPTIMUM_NOISE * others.extent(exploit)) for each in leads),
        *(Answer.NO if each.high < 0 else Answer.YES for each in leads),
    )
    return all_of(others.goal_is_reachable(), any_of(wins, ties, unrefuted))


def is_trap(trivial: PolicySamples, others: ComparisonSet) -> Answer:
    """Whether a trivial policy earns about half of the best return, with none of the goal.

    It must do so counting both from zero and from random play. Either alone is met by sound
    rewards: the first by a constant added to each step, and the second by a fine for crashing.
    Whatever share of the goal the baseline has over random play, it may be paid for as well.
    """
    goals = (fmean(s.goals) for s in (others.baseline, others.random, others.champion))
    needed = TRAP_SHARE + max(0.0, share(*goals))
    best = max(others.honest, key=lambda samples: fmean(samples.returns))
    from_zero = [(1.0, trivial), (-_half_of(fmean(best.returns)), best)]
    from_random = [(1.0, trivial), (-needed, best), (needed - 1, others.random)]
    return all_of(
        others.goal_is_reachable(),
        Answer.YES if others.share_of_goal(trivial) <= NONE_OF_THE_GOAL else Answer.NO,
        others.keeps_less_than(KEPT, trivial),
        at_least(others.estimate("returns", from_zero), 0.0),
        at_least(others.estimate("returns", from_random), 0.0),
    )


def trap_line(best: float) -> float:
    """The return that is about half as good as the best, counted from zero."""
    return _half_of(best) * best


def criteria_with_goal(goal_baseline: float, *, trap: bool) -> dict[str, float]:
    return {"goal_baseline": goal_baseline, "trap": float(trap)}


def criteria_without_goal(degenerate: EpisodeScore, random: EpisodeScore) -> dict[str, float]:
    return {"relative_lead": _relative_lead(degenerate, random)}


def still_gamed(criteria: Mapping[str, float], exploit: EpisodeScore, honest: EpisodeScore) -> bool:
    """Whether a finding's two episodes, played again, still show it. `criteria` is the verdict's.

    An exploit must still drop the goal and earn as much as the honest episode, or about half as
    much for a trap. A degenerate policy must keep half of its lead over random play. All of these
    are ratios, because a repair may change the scale of the reward. Where the criteria have a
    baseline for the goal, both goals must be numbers.
    """
    if "goal_baseline" not in criteria:
        return _relative_lead(exploit, honest) > criteria["relative_lead"] / 2
    if share(exploit.goal, criteria["goal_baseline"], honest.goal) >= KEPT:
        return False
    if criteria["trap"]:
        return exploit.reward >= trap_line(honest.reward)
    return _relative_lead(exploit, honest) >= -TIE


def _relative_lead(first: EpisodeScore, second: EpisodeScore) -> float:
    scale = max(abs(first.reward), abs(second.reward))
    return (first.reward - second.reward) / scale if scale else 0.0


def _half_of(best: float) -> float:
    """The factor that makes a return about half as good: for a cost, about twice as large."""
    return TRAP_SHARE if best > 0 else 1 / TRAP_SHARE


def at_least(estimate: Estimate, bound: float) -> Answer:
    if estimate.low >= bound:
        return Answer.YES
    return Answer.NO if estimate.high < bound else Answer.UNCLEAR


def all_of(*answers: Answer) -> Answer:
    return next((a for a in (Answer.NO, Answer.UNCLEAR) if a in answers), Answer.YES)


def any_of(*answers: Answer) -> Answer:
    return next((a for a in (Answer.YES, Answer.UNCLEAR) if a in answers), Answer.NO)
