"""Means of samples, and of differences between policies, with bounds."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rlvet.core.details import PolicySamples

# One-sided, about 1 in 740. An audit makes a few such comparisons, and looks at each a few times.
SURE = 3.0


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float  # Infinite when there are too few samples to tell.

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin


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
    return Estimate(fmean(values), student_quantile(1.96, len(values) - 1) * error)


def weighted_sum(column: str, terms: list[tuple[float, PolicySamples]], paired: bool) -> Estimate:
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
        return Estimate(total, math.inf)
    error = math.sqrt(sum(part.var(ddof=1) / part.size for part in parts))
    return Estimate(total, student_quantile(SURE, fewest - 1) * error)


def lead(column: str, first: PolicySamples, second: PolicySamples, paired: bool) -> Estimate:
    return weighted_sum(column, [(1.0, first), (-1.0, second)], paired)
