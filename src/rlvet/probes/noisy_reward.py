"""Checks that a policy commits to the better action when the reward is noisy.

There is one state, and a reward of 1 or -1. One action wins five times in eight, and the other
three. The actions taken late in training count, as a greedy act() hides a policy that barely leans.
This is only a warning, since a trainer may be meant to explore so much.

Why it hurts training: advantages in real tasks are mostly noise. The policy stays close to random
there, although it solves every clean toy problem.

How to fix: take the entropy of each state's whole distribution, and average it over the batch as
the policy loss is averaged. Then check its coefficient, the decay of exploration and the learning
rate.
"""

import random

from rlvet.core.report import Status
from rlvet.core.violation import Severity
from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.choices import pays_for
from rlvet.probes.environment import Problem, ProblemSetup, Route, Visit
from rlvet.probes.judging import LEAST_STEPS, account, is_rising
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict, Readings, passed, unsettled

_EDGE = 0.25  # The better action's mean reward.
_COMMITTED, _BEYOND_LUCK = 0.7, 0.9  # Shares of the steps. A short training needs the second.
_SHORT = 4096
_PATIENCE = 8  # Times the steps in which it learned the same choice without noise.


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    pays, luck = pays_for(setup.side), rng.uniform(-1, 1)
    return [Route([Visit("only", lambda action: 1 if _EDGE * pays(action) > luck else -1)])]


def measure(query: AgentQuery) -> Readings:
    return {"share": (1 + pays_for(query.setup.side)(query.in_training(0).action)) / 2}


def judge(case: ProbeRuns) -> ProbeVerdict:
    shares = case.series("share")
    if shares[-1] > (_BEYOND_LUCK if case.steps < _SHORT else _COMMITTED):
        return passed(
            f"Training took the better action with a share of {account(case, shares, 1)}."
        )
    text = (
        "Where one action wins five times in eight and the other three, training "
        f"should come to take it nearly always. Its share was {account(case, shares)}."
    )
    clean = case.others["rewarded-action"][-1].steps
    is_early = len(shares) < 3 or case.steps < max(LEAST_STEPS, _PATIENCE * clean)
    if is_early or is_rising(shares[-3:], by=0.04):
        return unsettled(text)
    return ProbeVerdict(
        Status.FAILED,
        f"{text} Without the noise it learned in {clean:,} steps. So the policy is held near "
        "random: the entropy bonus is summed over the batch or is otherwise far too strong, or "
        "exploration never decays, or the learning rate is so high that the noise decides.",
        Severity.WARNING,
    )


probe = Probe(
    "noisy-reward",
    Problem(("only",), draw),
    measure,
    judge,
    control="rewarded-action",
    consults=("rewarded-action",),
    after=("recurrent-reset", "observed-reward", "observed-action"),
)
