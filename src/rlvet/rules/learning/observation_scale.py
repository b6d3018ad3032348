"""Finds observation entries far from the size that networks are built for.

An entry of a Box whose typical size is over 100, or under 0.001, is a note. One over 10,000 is a
warning. Bytes, which trainers scale as pixels, are left out.

Why it hurts training: large inputs saturate the first layer and drown out the others, and tiny
ones are ignored.

How to fix: divide each entry by its typical size, or use a wrapper such as NormalizeObservation.
"""

import numpy as np

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure, listing
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.numeric_sample import SAMPLE, NumericSample
from rlvet.rules.rule import NotApplicable, analysis

_TINY, _LARGE, _HUGE = 1e-3, 100, 10_000


@analysis("observation-scale", Severity.WARNING, of=SAMPLE)
def check(context: RuleContext, sample: NumericSample) -> Violation | None:
    if "observation" in context.adapter.normalises:
        raise NotApplicable("A wrapper normalises the observations.")
    table, features = sample.observations(), sample.features
    typical, largest = np.quantile(np.abs(table), 0.9, axis=0), np.abs(table).max(axis=0)
    # Below a billionth it is rounding noise round a constant zero.
    is_tiny = (largest < _TINY) & (table.std(axis=0) > 1e-9)
    odd = np.flatnonzero(np.array(features.is_quantity) & ((typical > _LARGE) | is_tiny))
    if not odd.size:
        return None
    typical = np.where(is_tiny, largest, typical)  # Most of a tiny one's values may be 0.
    odd = odd[np.argsort(-typical[odd])]
    sizes = listing((f"{features.names[i]} ({figure(typical[i])})" for i in odd), most=4)
    return Violation(
        f"The typical size is far from 1 for {sizes}.",
        Reproducer((sample.example,)),
        severity=None if typical[odd[0]] > _HUGE else Severity.NOTE,
    )
