"""Tells a wrong answer from a slow one.

A slow learner passes through wrong answers, and a noisy one scatters round the right one. A bug
gives the same wrong answer from fresh seeds while the steps double.
"""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rlvet.core.wording import listing
from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.probe import ProbeRuns, ProbeVerdict, Readings, failed, passed, suspect, unsettled

# Common target networks first move after 10,000 steps, so no shorter training can accuse.
LEAST_STEPS = 16_384
# For answers that look exactly like a trainer that has not started on that part yet.
PATIENT_STEPS = 131_072
UNIT = "paid"  # The mirrored states that pay 1 and -1, in whose values all others are measured.
SMALLEST_UNIT = 1e-3
_MARGIN = 0.02
# The runs that a gap must last, by its least size and its greatest spread as a share of its mean.
_WINDOWS = ((3, 0.3, 0.15), (4, 0.3, 0.5), (4, 0.0, 0.25), (5, 0.15, 1.0))


def number(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}" if abs(value) < 1e4 else f"{value:.2g}"


def account(case: ProbeRuns, values: Sequence[float], runs: int = 3) -> str:
    """Return "0.1, 0.1 and 0.1 after 4,096, 8,192 and 16,384 steps"."""
    steps = listing(f"{run.steps:,}" for run in case.runs[-runs:])
    return f"{listing(map(number, values[-runs:]))} after {steps} steps"


def is_steady(values: Sequence[float], share: float) -> bool:
    """Whether the values are positive, and within this share of one another."""
    return min(values) > SMALLEST_UNIT and max(values) <= (1 + share) * min(values)


def is_rising(values: Sequence[float], by: float) -> bool:
    return all(a < b for a, b in pairwise(values)) and values[-1] - values[0] > by


def held_for(values: Sequence[float], expected: float, tolerance: float) -> int:
    """Return over how many of the last runs one wrong answer has held, or 0 if none has."""
    for runs, least, spread in _WINDOWS:
        side = 1 if values[-1] > expected else -1
        gaps = [side * (value - expected) for value in values[-runs:]]
        if len(gaps) < runs or min(gaps) < max(least, tolerance + _MARGIN):
            continue
        is_closing = is_rising(gaps[:-4:-1], by=0.01) or gaps[-1] < 0.6 * max(gaps)
        if max(gaps) - min(gaps) <= spread * statistics.fmean(gaps) and not is_closing:
            return runs
    return 0


@dataclass(frozen=True)
class Claim:
    """What the first of a mirrored pair of states is worth, where the state that pays 1 is 1."""

    state: str
    target: str  # "A state that ...".
    expected: float
    cause: Callable[[float], str]  # The bug that a measured value points to.
    tolerance: float = 0.06
    fix: str | None = None
    links: int = 1  # The bootstraps that its value may rest on.

    def values(self, case: ProbeRuns) -> list[float]:
        """A run that had not learned the unit gives 0."""
        both = zip(case.series(self.state), case.series(UNIT), strict=True)
        return [value / unit if unit > SMALLEST_UNIT else 0.0 for value, unit in both]

    def is_met(self, case: ProbeRuns) -> bool:
        has_unit = case.series(UNIT)[-1] > SMALLEST_UNIT
        return has_unit and abs(self.values(case)[-1] - self.expected) <= self.tolerance

    def held_for(self, case: ProbeRuns) -> int:
        runs = held_for(self.values(case), self.expected, self.tolerance)
        units = case.series(UNIT)[-max(runs, 3) :]
        is_learning = is_rising(units[-3:], by=0.05 * units[-1]) or not is_steady(units, 0.3)
        return 0 if case.steps < LEAST_STEPS or is_learning else runs

    def statement(self, case: ProbeRuns, runs: int = 3) -> str:
        measured = account(case, self.values(case), runs)
        return f"{self.target} should be worth {number(self.expected)}, and was worth {measured}."


def contrasts(*states: str) -> Callable[[AgentQuery], Readings]:
    return lambda query: {state: query.contrast(state) for state in (UNIT, *states)}


def judge_claims(case: ProbeRuns, claims: Sequence[Claim], all_met: str) -> ProbeVerdict:
    """The first claim whose wrong answer has held is the one reported."""
    unmet = [claim for claim in claims if not claim.is_met(case)]
    if not unmet:
        return passed(f"{all_met} after {case.steps:,} steps.")
    for claim in unmet:
        if runs := claim.held_for(case):
            return accusation(case, claim, runs)
    return unsettled(unmet[0].statement(case))


def accusation(case: ProbeRuns, claim: Claim, runs: int) -> ProbeVerdict:
    measured = statistics.fmean(claim.values(case)[-runs:])
    scale = statistics.fmean(case.series(UNIT)[-runs:])
    text = f"{claim.statement(case, runs)} {claim.cause(measured)}"
    if abs(scale - 1) > 0.1:
        text += f" (Values are divided by {number(scale)}, the value given to a reward of 1.)"
    # A critic that fits rewards only in part fits whatever is bootstrapped from them still less.
    least = 0.4 * scale * claim.expected if claim.links == 1 else -claim.tolerance
    if scale < 0.92 and least < measured < claim.expected:
        return suspect(f"{text} A critic that gets too few updates does the same.")
    return failed(text, claim.fix)
