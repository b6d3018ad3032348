"""Shows whether a critic's targets use values that it has learned. It is never reported itself.

A lane pays 1 on every step, unless it was entered from the side, when it pays nothing. So every
return that follows the side is 0, and the side gains value only by a bootstrap from the lane. It
gains none if the returns are longer than the lane, or if the target network has not yet moved.
"""

import random
from collections.abc import Sequence

from rlvet.probes.environment import SIGNS, Problem, ProblemSetup, Route, Visit, pairs, signed
from rlvet.probes.judging import LEAST_STEPS, SMALLEST_UNIT, UNIT, contrasts
from rlvet.probes.probe import (
    Probe,
    ProbeRuns,
    ProbeVerdict,
    TrainingRun,
    passed,
    skipped,
    unsettled,
)

# With gamma 0.9, the side gets about a quarter of the lane's value even at a lambda of 0.95.
_LENGTH = 12
_LEAST_SHARE = 0.1
_RUNS = 3  # An untrained network may give such a share once by chance.


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    sign = rng.choice(SIGNS)
    lane = signed(UNIT, sign)
    from_the_side = [Visit(signed("side", sign)), *[Visit(lane)] * _LENGTH]
    return [Route(rng.choice([from_the_side, [Visit(lane, sign)] * _LENGTH]))]


def is_shown_by(runs: Sequence[TrainingRun]) -> bool:
    readings = [run.readings for run in runs[-_RUNS:]]
    return len(readings) == _RUNS and all(
        each[UNIT] > SMALLEST_UNIT and each["side"] > _LEAST_SHARE * each[UNIT] for each in readings
    )


def judge(case: ProbeRuns) -> ProbeVerdict:
    if is_shown_by(case.runs):
        return passed("Learned values reach the critic's targets.")
    undecided = unsettled if case.steps < LEAST_STEPS else skipped
    return undecided("No learned value was seen to reach the critic's targets.")


probe = Probe(
    "live-bootstrap",
    Problem(pairs(UNIT, "side"), draw),
    contrasts("side"),
    judge,
    critic=True,
    control="delayed-reward",
)
