"""Checks that a critic pairs each reward with the observation that earned it.

One state pays 1 and another -1, in episodes of one step. The episodes just before and after each
have states of their own that pay nothing, so a reward that is stored a step out shows up there.

Why it hurts training: the critic cannot tell states apart, so advantages are noise or worse, and
the policy learns slowly or not at all.

How to fix: copy each observation before stepping, store it with the reward of the same step, index
every array of a minibatch alike, and assert that values and returns have the same shape.
"""

import random
from dataclasses import replace

from rlvet.core.violation import Severity
from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.environment import SIGNS, Problem, ProblemSetup, Route, Visit, pairs, signed
from rlvet.probes.judging import (
    LEAST_STEPS,
    PATIENT_STEPS,
    UNIT,
    account,
    held_for,
    is_rising,
    is_steady,
    number,
)
from rlvet.probes.probe import (
    Probe,
    ProbeRuns,
    ProbeVerdict,
    Readings,
    failed,
    passed,
    suspect,
    unsettled,
)

TOLERANCE = 0.1
_FLAT, _BLURRED = 0.12, 0.35
_HUGE = 100


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    sign = rng.choice(SIGNS)
    payments = (("before", 0), (UNIT, sign), ("after", 0))
    return [Route([Visit(signed(name, sign), pays)]) for name, pays in payments]


def measure(query: AgentQuery) -> Readings:
    readings = {name: query.contrast(name) for name in ("before", UNIT, "after")}
    return readings | {"offset": sum(map(query.value, pairs(UNIT))) / 2}


def judge(case: ProbeRuns) -> ProbeVerdict:
    units = case.series(UNIT)
    text = (
        "A state that pays 1 should be worth 2 more than one that pays -1, and was worth "
        f"{account(case, [2 * unit for unit in units])}."
    ).replace(" after ", " more after ")
    if abs(units[-1] - 1) <= TOLERANCE:
        return passed(f"Rewards of 1 and -1 were told apart after {case.steps:,} steps.")
    constants = [run.readings["value"] for run in case.others["constant-value"]]
    is_unscaled = bool(constants) and abs(constants[-1] - 1) <= TOLERANCE
    if _is_rescaled(units, is_unscaled):
        remark = (
            f"A reward of 1 is valued at {number(units[-1])}, as happens when rewards are scaled "
            "or normalised. The other probes measure values in that unit."
        )
        return replace(passed(remark), severity=Severity.NOTE)
    if len(units) < 3 or case.steps < LEAST_STEPS:
        return unsettled(text)
    if _diverges(case) or max(units[-3:]) < -0.5:
        return failed(
            f"{text} The critic moves away from its targets.",
            "Check the sign of the value loss and of its update, and then the learning rate.",
        )
    if max(units[-3:]) > _BLURRED or is_rising(units[-3:], by=0.002) or not held_for(units, 1, 0):
        return unsettled(text)
    if shift := _shift(case):
        return failed(f"{text} {shift}")
    # A network learns a constant sooner than a difference, so the difference gets far longer.
    is_flat = max(units[-2:]) < _FLAT or is_steady(units[-3:], 0.25)
    patience = 8 if is_flat else 64
    if is_unscaled and case.steps >= patience * case.others["constant-value"][-1].steps:
        return failed(f"{text} {_blur(case)}")
    if case.steps >= PATIENT_STEPS and constants and abs(constants[-1]) > 0.5:
        return suspect(f"{text} {_blur(case)}")
    return unsettled(text)


def _is_rescaled(units: list[float], is_unscaled: bool) -> bool:
    if len(units) >= 2 and units[-1] > _BLURRED:
        return is_steady(units[-2:], TOLERANCE) and (units[-1] > 1 or is_steady(units[-3:], 0.05))
    return len(units) >= 3 and not is_unscaled and is_steady(units[-3:], TOLERANCE)


def _diverges(case: ProbeRuns) -> bool:
    both = list(zip(case.series(UNIT)[-3:], case.series("offset")[-3:], strict=True))
    sizes = [abs(unit) + abs(offset) for unit, offset in both]
    is_in_order = all(unit > 2 * abs(offset) for unit, offset in both)
    return min(sizes) > _HUGE and is_rising(sizes, by=sizes[0]) and not is_in_order


def _shift(case: ProbeRuns) -> str | None:
    floor = max(0.3, 3 * max(map(abs, case.series(UNIT)[-3:])))
    if min(case.series("after")[-3:]) > floor:
        return (
            "The reward went to the observation that came one step later. Either the observation "
            "is kept by reference while its buffer is overwritten, or the next observation is "
            "stored in its place, or rewards are stored one step late."
        )
    if min(case.series("before")[-3:]) > floor:
        return (
            "The reward went to the observation that came one step earlier: rewards are stored "
            "one step early, or observations one step late."
        )
    return None


def _blur(case: ProbeRuns) -> str:
    mixed = ", or the time and environment axes are mixed" if case.runs[-1].environments > 1 else ""
    return (
        "The critic learns a constant reward, but gives every state much the same value. Either "
        "the value loss broadcasts an (N, 1) array against an (N,) one, or targets meet the wrong "
        f"observations, as when a shuffle misses one array or a buffer is overwritten{mixed}."
    )


probe = Probe(
    "observed-reward",
    Problem(pairs("before", UNIT, "after"), draw),
    measure,
    judge,
    critic=True,
    consults=("constant-value",),
    after=("recurrent-reset",),
)
