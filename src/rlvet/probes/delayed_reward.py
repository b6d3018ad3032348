"""Checks that value flows back from a reward at the discount that the trainer was given.

A row of states leads to a reward of 1, so the state k steps before it is worth gamma to the power
k. The reward is far from both ends of the episode, which makes this the control for the probes of
episode boundaries: they start only once it has come right.

Why it hurts training: the agent plans over another horizon than the one you set, and may never
connect an action with a reward that comes later.

How to fix: use the `gamma` that train() is given, once for each step: in the one-step target, in
the advantage's trace beside lambda, and to the power n after n steps.
"""

import random
import statistics
from dataclasses import replace

from rlvet.probes import chain
from rlvet.probes.environment import Problem, ProblemSetup, Route
from rlvet.probes.judging import PATIENT_STEPS, UNIT, accusation, contrasts, number
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict, failed, passed, suspect, unsettled

_NO_DISCOUNT_BELOW = 0.3


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    return [chain.route(rng, setup)]


def judge(case: ProbeRuns) -> ProbeVerdict:
    claims = chain.claims(case.gamma, lambda _: "")
    unmet = [claim for claim in claims if not claim.is_met(case)]
    if not unmet:
        return passed(f"Five steps were discounted by {case.gamma:g} after {case.steps:,} steps.")
    claim = next((claim for claim in unmet if claim.held_for(case)), None)
    if claim is None:
        return unsettled(unmet[0].statement(case))
    runs = claim.held_for(case)
    text, shown = claim.statement(case, runs), chain.discount_shown(case, runs)
    scale = statistics.fmean(case.series(UNIT)[-runs:])
    if claim.values(case)[-1] > claim.expected:
        return accusation(case, replace(claim, cause=lambda _: _too_much(shown)), runs)
    if shown is None or shown < _NO_DISCOUNT_BELOW:
        # A target network that moves seldom passes value back one step at a time, or not at all.
        if case.steps < PATIENT_STEPS:
            return unsettled(f"{text} A target network that seldom moves does this.")
        if claims[-1].held_for(case) and abs(claims[-1].values(case)[-1]) < 0.2:
            return failed(
                f"{text} No value flows back even one step: {_no_flow(case, scale)}",
                "On every step that does not terminate, add gamma times the value of the state "
                "that it reached. Check that the target network is copied from the trained one.",
            )
        return suspect(f"{text} Value stops flowing part of the way back from the reward.")
    if abs(scale - 0.5) < 0.03:
        return failed(
            f"{text} The reward itself was valued at half. Both follow if the critic is fitted to "
            "the advantages, and not to the advantages plus the old values.",
            "Compute the critic's targets as advantages + values.",
        )
    return accusation(case, replace(claim, cause=lambda _: _too_little(case, shown)), runs)


def _no_flow(case: ProbeRuns, scale: float) -> str:
    same_state = (
        "the target is read at the state that was left, and not at the one that was reached"
    )
    if abs(scale * (1 - case.gamma) - 1) < 0.15:
        return (
            f"{same_state}. That is why the reward itself was valued at {number(scale)}, as if it "
            "were paid for ever."
        )
    return (
        "the next value is left out of the target, or it comes from a target network that is never "
        f"updated, or {same_state}."
    )


def _too_much(shown: float | None) -> str:
    if shown is None:
        return (
            "Some steps are discounted too little, as when a bootstrap after n steps is "
            "multiplied by gamma and not by gamma to the power n."
        )
    return (
        f"That is a discount of {number(shown)}: gamma is left out of a target, or a constant is "
        "used in its place."
    )


def _too_little(case: ProbeRuns, shown: float) -> str:
    if abs(shown - case.gamma**2) < 0.011:
        return f"That is a discount of {number(shown)}, the square of gamma: it is applied twice."
    return (
        f"That is a discount of {number(shown)}: gamma is multiplied by something else, such as "
        "lambda, or a constant is used in its place, or the last step of a rollout is not "
        "bootstrapped from the next value."
    )


probe = Probe(
    "delayed-reward",
    Problem(chain.STATES, draw),
    contrasts(*chain.LINKS),
    judge,
    critic=True,
    control="observed-reward",
    after=("recurrent-reset",),
)
