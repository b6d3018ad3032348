"""Checks that environments which run side by side are kept apart.

This is `delayed-reward` with episodes of random lengths. There, all copies end on the same step,
which hides a flag that reaches the wrong one. It is skipped if the trainer steps only one.

Why it hurts training: one environment's ending cuts another's return short, so values shrink as
you add environments, and a run that worked with one stops working with many.

How to fix: keep one terminated and one truncated flag for each environment, reset only those that
have ended, and run the advantage's recursion along time before flattening the batch.
"""

import random

from rlvet.probes import chain
from rlvet.probes.environment import Problem, ProblemSetup, Route
from rlvet.probes.judging import contrasts, judge_claims
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict, skipped


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    return [chain.route(rng, setup, waits=rng.randint(1, 4))]


def judge(case: ProbeRuns) -> ProbeVerdict:
    copies = case.runs[-1].environments
    if copies < 2:
        return skipped("The trainer steps only one environment.")
    cause = (
        f"It was right while all {copies} environments ended together, so the ending of one is "
        "applied to others."
    )
    claims = chain.claims(case.gamma, lambda _: cause)
    return judge_claims(case, claims, f"{copies} environments that ended apart were valued right")


probe = Probe(
    "parallel-environments",
    Problem(chain.STATES, draw),
    contrasts(*chain.LINKS),
    judge,
    critic=True,
    control="delayed-reward",
)
