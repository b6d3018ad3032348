"""Checks that a critic can learn one number: every episode is one step, which pays 1.

The value must be 1. A reward normaliser or an entropy bonus changes it, so another value is an
error only if `observed-reward` has shown that the critic's values are in the reward's own units.

Why it hurts training: if the simplest value is wrong, every advantage and every target is too.

How to fix: the target of a step that terminates is its reward alone. Check that the flag reaches
the target, and that it is not inverted.
"""

import random

from rlvet.probes.environment import Problem, ProblemSetup, Route, Visit
from rlvet.probes.judging import LEAST_STEPS, account, held_for, is_steady, number
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict, failed, passed, skipped, unsettled

TOLERANCE = 0.1


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    return [Route([Visit("only", 1.0)], last="only")]


def judge(case: ProbeRuns) -> ProbeVerdict:
    values = case.series("value")
    text = f"A step that pays 1 and ends should be worth 1, and was worth {account(case, values)}."
    if abs(values[-1] - 1) <= TOLERANCE:
        return passed(f"The value was {account(case, values, 1)}.")
    observed = [run.readings for run in case.others["observed-reward"]]
    if not observed:
        return unsettled(text)
    unit, offset = observed[-1]["paid"], observed[-1]["offset"]
    if abs(unit - 1) <= TOLERANCE and abs(offset) <= TOLERANCE:
        has_held = case.steps >= LEAST_STEPS and held_for(values, 1, TOLERANCE)
        if has_held and values[-1] > 2:
            return failed(
                f"{text} The value of the last observation is added after termination: the "
                "terminated flag is lost or inverted."
            )
        if not has_held:
            return unsettled(text)
    elif abs(unit - 1) > TOLERANCE and not (
        len(observed) > 1 and is_steady([readings["paid"] for readings in observed[-2:]], 0.1)
    ):
        return unsettled(text)
    return skipped(
        f"The value was {number(values[-1])}. The trainer seems to rescale or shift its rewards, "
        "so no single value is the right one."
    )


probe = Probe(
    "constant-value",
    Problem(("only",), draw),
    lambda query: {"value": query.value("only")},
    judge,
    critic=True,
    consults=("observed-reward",),
    after=("observed-reward",),
    uniform=True,
)
