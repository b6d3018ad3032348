"""Judges whether the rollouts of one prompt score differently enough for GRPO to learn.

TRL divides by each group's deviation, so scores of 0 and 0.02 teach as 0 and 1 do. Nothing here
changes when every score is multiplied by a positive number.
"""

import statistics
from collections.abc import Sequence

LEAST_SHARE = 0.03
_SINGLE_PRECISION = 2**-24  # TRL holds scores so, and loses a smaller relative difference.


def deviation(scores: Sequence[float]) -> float:
    """Return the sample standard deviation, or 0 where it is only rounding."""
    if len(scores) < 2 or max(scores) - min(scores) <= _SINGLE_PRECISION * max(map(abs, scores)):
        return 0.0
    return statistics.stdev(scores)


def share_of_range(groups: Sequence[Sequence[float]]) -> float:
    """Return the mean deviation within a group, over the range of all the scores."""
    scores = [score for group in groups for score in group]
    within = statistics.fmean(map(deviation, groups)) if groups else 0.0
    return within / (max(scores) - min(scores)) if within else 0.0
