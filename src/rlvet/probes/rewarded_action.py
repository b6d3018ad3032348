"""Checks that a policy moves towards the action that pays.

There is one state, in which one action pays 1 and the other -1. Each training starts from the same
seed with the two swapped, so an untrained policy cannot be right twice running.

Why it hurts training: the more the policy trains, the worse it gets, while the losses look healthy.

How to fix: check the signs. An optimiser minimises, so the loss is minus the advantage times the
log-probability; the advantage is the return minus the value; and act() takes the largest score.
"""

import random

from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.choices import CLEAR, pays_for
from rlvet.probes.environment import Problem, ProblemSetup, Route, Visit
from rlvet.probes.judging import LEAST_STEPS, account
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict, Readings, failed, passed, unsettled


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    return [Route([Visit("only", pays_for(setup.side))])]


def measure(query: AgentQuery) -> Readings:
    score = pays_for(query.setup.side)(query.action("only"))
    return {"score": score, "in training": query.in_training(0).reward}


def judge(case: ProbeRuns) -> ProbeVerdict:
    scores = case.series("score")
    if len(scores) >= 2 and min(scores[-2:]) > CLEAR:
        return passed(f"act() chose the action that pays, on either side, by {case.steps:,} steps.")
    text = (
        "Where one action pays 1 and the other -1, act() should earn 1, and earned "
        f"{account(case, scores)}."
    )
    # Three wrong guesses are not rare, so many more states must have gone the same way.
    others = [run.readings["score"] for run in case.others["observed-action"][-2:]]
    if len(scores) < 3 or case.steps < LEAST_STEPS or len(others) < 2:
        return unsettled(text)
    if max(scores[-3:]) > -CLEAR or max(others) > -0.7:
        return unsettled(text)
    if min(case.series("in training")[-3:]) > CLEAR:
        return failed(f"{text} Training did favour the better action, so act() takes the worst.")
    return failed(
        f"{text} The policy learns to avoid reward: the sign of the policy loss or of the "
        "advantage is reversed, or the smallest score is chosen."
    )


probe = Probe(
    "rewarded-action",
    Problem(("only",), draw),
    measure,
    judge,
    consults=("observed-action",),
    after=("recurrent-reset", "observed-reward"),
    one_seed=True,
    uniform=True,
)
