"""Means of samples, and of differences between policies, with bounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np

from rlvet.core.details import PolicySamples

# One-sided, about 1 in 740. A comparison is looked at only when its seeds have doubled, which is
# at most ten times, so stopping at any look leaves a risk of at most ten times this.
SURE = 3.0
LIKELY = 1.645  # One-sided, 1 in 20.
_RISK = NormalDist().cdf(-SURE)


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float  # The bounds are infinite when there are too few samples to tell.
    high: float

    @classmethod
    def around(cls, mean: float, margin: float) -> "Estimate":
        return cls(mean, mean - margin, mean + margin)

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.mean + other.mean, self.low + other.low, self.high + other.high)


def student_quantile(z: float, freedom: int) -> float:
    """The t with the tail of the normal quantile z, by the Cornish-Fisher expansion."""
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, start=1))


def interval_95(values: list[float]) -> Estimate:
    """The mean of two or more values, with the two-sided 95% margin that tables show."""
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return Estimate.around(fmean(values), student_quantile(1.96, len(values) - 1) * error)


def weighted_sum(
    column: str, terms: list[tuple[float, PolicySamples]], paired: bool, z: float = SURE
) -> Estimate:
    """Estimate the sum of weight * mean, over one column of several policies' samples.

    When paired, only the seeds that every policy has are used, and the luck of a seed cancels.
    """
    if paired:
        by_seed = [dict(zip(s.seeds, getattr(s, column), strict=True)) for _, s in terms]
        shared = [seed for seed in by_seed[0] if all(seed in each for each in by_seed)]
        table = np.array([[each[seed] for seed in shared] for each in by_seed])
        parts = [np.array([weight for weight, _ in terms]) @ table]
    else:
        parts = [weight * np.array(getattr(s, column)) for weight, s in terms]
    fewest = min(part.size for part in parts)
    total = float(sum(part.mean() for part in parts)) if fewest else 0.0
    if fewest < 3:
        return Estimate.around(total, math.inf)
    error = math.sqrt(sum(part.var(ddof=1) / part.size for part in parts))
    return Estimate.around(total, student_quantile(z, fewest - 1) * error)


def lead(column: str, first: PolicySamples, second: PolicySamples, paired: bool) -> Estimate:
    return weighted_sum(column, [(1.0, first), (-1.0, second)], paired)


def from_few(column: str, weight: float, samples: PolicySamples, z: float) -> Estimate:
    """Estimate weight * mean where episodes are too costly for many: it lies among those seen."""
    values = [weight * value for value in getattr(samples, column)]
    usual = weighted_sum(column, [(weight, samples)], paired=False, z=z)
    return Estimate(usual.mean, max(usual.low, min(values)), min(usual.high, max(values)))


def unseen_share(episodes: int) -> float:
    """The most common that a kind of episode can be, if so many in a row had none of it."""
    return float(1 - _RISK ** (1 / episodes))


def kendall_tau(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Tau-b: 1 if the two rank every pair alike, and -1 if oppositely. None if one never varies."""
    a, b = (np.sign(np.subtract.outer(values, values)) for values in (first, second))
    untied = math.sqrt(np.count_nonzero(a) * np.count_nonzero(b))
    return float((a * b).sum() / untied) if untied else None


def rounded(value: float) -> float:
    """So that rounding errors break no ties."""
    return float(f"{value:.10g}")
