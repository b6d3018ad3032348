"""Checks that a policy learns which action pays in which state.

There are eight states and two actions. One action pays 1 in four of the states and -1 in the rest,
and the other does the opposite, so a policy that ignores the observation earns 0.

Why it hurts training: the policy can learn a habit but not a reaction, so it stalls at the best
constant action.

How to fix: keep each observation with the action taken in it and that action's advantage, through
every copy, reshape and shuffle. Give act() the same preprocessing as training has.
"""

import random
import statistics
from functools import cache

from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.choices import CLEAR, pays_for
from rlvet.probes.environment import SIGNS, Problem, ProblemSetup, Route, Visit
from rlvet.probes.judging import LEAST_STEPS, PATIENT_STEPS, account, is_rising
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

_STATES = tuple(f"state {index}" for index in range(8))
_CHANCE = 0.35


@cache
def _sides(seed: int) -> list[int]:
    return random.Random(seed).sample(SIGNS * (len(_STATES) // 2), len(_STATES))


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    index = rng.randrange(len(_STATES))
    return [Route([Visit(_STATES[index], pays_for(_sides(setup.seed)[index]), index)])]


def measure(query: AgentQuery) -> Readings:
    sides = zip(_STATES, _sides(query.setup.seed), strict=True)
    scores = [pays_for(side)(query.action(state)) for state, side in sides]
    early, late = (
        [query.in_training(index, late=period).reward for index in range(len(_STATES))]
        for period in (False, True)
    )
    return {
        "score": statistics.fmean(scores),
        "worst": min(scores),
        "in training": statistics.fmean(late),
        "worst in training": min(late),
        "greatest fall": max(before - after for before, after in zip(early, late, strict=True)),
    }


def judge(case: ProbeRuns) -> ProbeVerdict:
    scores, training = case.series("score"), case.series("in training")
    if case.series("worst")[-1] > CLEAR:
        return passed(f"act() was right in all eight states after {case.steps:,} steps.")
    text = (
        "Where the state says which action pays 1 and which -1, act() should earn 1, and earned "
        f"{account(case, scores)}."
    )
    if len(scores) < 3 or case.steps < LEAST_STEPS:
        return unsettled(text)
    if max(scores[-3:]) < -0.7:
        return failed(f"{text} The policy learns the worse action in each state: a sign is wrong.")
    is_at_chance = statistics.fmean(scores[-3:]) < _CHANCE
    if is_at_chance and min(case.series("worst in training")[-3:]) > 0.5:
        return failed(
            f"{text} Training itself chose well in every state, so act() does not use the policy "
            "as training did: its input is prepared differently, or its weights are other ones."
        )
    if not is_at_chance or statistics.fmean(training[-3:]) > _CHANCE or _is_improving(training):
        return unsettled(text)
    control = case.others["rewarded-action"][-2:]
    learns_one_state = len(control) == 2 and all(
        min(run.readings["score"], run.readings["in training"]) > 0.5 for run in control
    )
    if learns_one_state and case.steps >= max(PATIENT_STEPS // 2, 16 * control[-1].steps):
        return failed(
            f"{text} With one state it learned in {control[-1].steps:,} steps. So "
            "observations, actions and advantages are paired wrongly, as when a shuffle misses "
            "one array, or the policy does not see the observation."
        )
    if case.steps < PATIENT_STEPS:
        return unsettled(text)
    if min(case.series("greatest fall")[-3:]) > 0.5 and not learns_one_state:
        return failed(
            f"{text} The policy does change, but as often towards the worse action: actions are "
            "paired with other steps' advantages, as when a shuffle misses one array."
        )
    return suspect(f"{text} The policy is not learning: its gradient may never reach its weights.")


def _is_improving(training: list[float]) -> bool:
    return training[-3] > 0 and is_rising(training[-3:], by=0.02)


probe = Probe(
    "observed-action",
    Problem(_STATES, draw),
    measure,
    judge,
    consults=("rewarded-action",),
    after=("recurrent-reset", "observed-reward", "rewarded-action"),
)
