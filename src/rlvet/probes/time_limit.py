"""Checks that a truncated step is bootstrapped from the observation that it reached.

A step pays 0 and is cut off by a time limit, just as it reaches a state worth 1. The next episode
starts in a state worth -1. So the step is worth gamma; it is 0 if truncation is treated as
termination, and minus gamma if the bootstrap uses the observation from the reset. A trainer that
leaves truncated steps out of its loss passes too.

A value of 0 is also what a target network gives until it first moves. So it is an error once
learned values are seen to reach the trainer's other targets, or else at 131,072 steps. Until then
it is a warning.

Why it hurts training: states near the time limit look worse, or just different, for a reason that
the agent cannot see. Values are biased in any task that a time limit ends.

How to fix: on truncation without termination, add gamma times the value of the episode's final
observation. A vector environment that resets within the step keeps that observation in `info`.
"""

import random
from functools import partial

from rlvet.probes import live_bootstrap
from rlvet.probes.environment import SIGNS, Problem, ProblemSetup, Route, Visit, pairs, signed
from rlvet.probes.judging import PATIENT_STEPS, UNIT, Claim, contrasts, judge_claims
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict, passed, suspect

_MEASURED = ("cut", "paid and cut", "both flags")


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    sign = rng.choice(SIGNS)
    paid, opposite = Visit(signed(UNIT, sign), sign), Visit(signed(UNIT, -sign), -sign)
    cut, paid_and_cut = Visit(signed("cut", sign)), Visit(signed("paid and cut", sign), sign)
    rest = Visit("rest")
    # A recurrent critic can value the final observation only after a history that it trains on.
    if setup.recurrent and rng.random() < 0.1:
        return [Route([cut, paid]), Route([paid_and_cut, rest])]
    return rng.choice(
        [
            [Route([cut], paid.state, terminated=False, truncated=True), Route([opposite])],
            [Route([paid_and_cut], rest.state, terminated=False, truncated=True), Route([rest])],
            [Route([Visit(signed("both flags", sign))], paid.state, truncated=True), Route([paid])],
        ]
    )


def judge(case: ProbeRuns) -> ProbeVerdict:
    claims = [
        Claim(
            "cut",
            "A step that pays 0 and is truncated on reaching a state worth 1",
            case.gamma,
            partial(_bootstrap_fault, case.gamma),
        ),
        Claim("paid and cut", "A step that pays 1 and is truncated", 1, _reward_fault, 0.1),
        Claim(
            "both flags",
            "A step that pays 0 and is both terminated and truncated",
            0,
            lambda _: "The next value is added whenever a step is truncated.",
            tolerance=0.1,
            fix="Bootstrap only where `truncated and not terminated`.",
        ),
    ]
    untouched = [abs(value) < 0.3 for claim in claims[:2] for value in claim.values(case)[-2:]]
    if len(untouched) == 4 and all(untouched) and min(case.series(UNIT)[-2:]) > 0.5:
        return passed("Truncated steps are left out of the critic's loss, which biases nothing.")
    if (runs := claims[0].held_for(case)) and _may_be_a_still_target(case, claims[0]):
        return suspect(
            f"{claims[0].statement(case, runs)} Either truncation is treated as termination, or "
            "the value of the final observation comes from a target network that has yet to move."
        )
    return judge_claims(case, claims, "A truncated step was bootstrapped from where it led")


def _may_be_a_still_target(case: ProbeRuns, cut: Claim) -> bool:
    """The control cannot rule this out, as returns of over five steps pass it with no bootstrap."""
    is_unvalued = abs(cut.values(case)[-1]) < 0.4 * case.gamma
    is_live = live_bootstrap.is_shown_by(case.others[live_bootstrap.probe.name])
    return is_unvalued and not is_live and case.steps < PATIENT_STEPS


def _bootstrap_fault(gamma: float, value: float) -> str:
    if value < -0.2:
        return (
            "The bootstrap uses the first observation of the next episode, which the reset put in "
            "place of the one that the step reached."
        )
    if value < 0.4 * gamma:
        return (
            "Truncation is treated as termination: the value of the final observation is not "
            "added after a time limit."
        )
    if value < gamma:
        return "Only a part of the final observation's value is added after a time limit."
    if value < 1.1:
        return "The final observation's value is added without being multiplied by gamma."
    return "The final observation's value is added more than once."


def _reward_fault(value: float) -> str:
    if value < 1:
        return "The reward of a truncated step is lost, as when the bootstrap overwrites it."
    return (
        "The final observations of other episodes lost value. A step taken after an ending, such "
        "as the one in which a vector environment resets, is trained on as if it were real."
    )


probe = Probe(
    "time-limit",
    Problem((*pairs(UNIT, *_MEASURED), "rest"), draw),
    contrasts(*_MEASURED),
    judge,
    critic=True,
    control="delayed-reward",
    consults_in_doubt=(live_bootstrap.probe.name,),
    after=("episode-boundary", "parallel-environments"),
)
