"""Checks that a continuous policy finds the best action in a range that is not [-1, 1].

Actions lie in [-3, 5]. The reward falls with the distance from -1.6 in one state, and from 2.4 in
the other. An entropy bonus pulls actions towards the middle, so only a miss with a known cause is
an error. Actions outside the range are a warning, and so are actions that never leave [-1, 1],
since a trainer may be meant for that range alone. It is skipped if the trainer takes no Box.

Why it hurts training: a part of the action range is out of reach, or the policy that you evaluate
and deploy is not the one that was trained.

How to fix: map the policy's output to the space's `low` and `high` in one place, and use it both in
training and in act(). Clip what goes to the environment, but learn from the unclipped sample.
"""

import random
from functools import partial

from rlvet.core.report import Status
from rlvet.core.violation import Severity
from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.counters import HIGHEST, LOWEST
from rlvet.probes.environment import Problem, ProblemSetup, Route, Visit
from rlvet.probes.judging import LEAST_STEPS, held_for, number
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

LOW, HIGH = -3.0, 5.0
BEST = {"left": -1.6, "right": 2.4}
TOLERANCE = 0.4
_ROUNDING = 1e-3


def _reward(best: float, action: float) -> float:
    return 1 - abs(max(LOW, min(HIGH, action)) - best) / 3.5


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    tag, state = rng.choice(list(enumerate(BEST)))
    return [Route([Visit(state, partial(_reward, BEST[state]), tag)])]


def measure(query: AgentQuery) -> Readings:
    cells = query.counters.cells
    readings = {"lowest": min(cells[LOWEST], HIGH), "highest": max(cells[HIGHEST], LOW)}
    for tag, state in enumerate(BEST):
        readings[state] = query.action(state)
        readings[f"{state} in training"] = query.in_training(tag).action
    return readings


def _miss(readings: Readings, suffix: str = "") -> float:
    return max(abs(readings[state + suffix] - best) for state, best in BEST.items())


def judge(case: ProbeRuns) -> ProbeVerdict:
    recent = [run.readings for run in case.runs[-3:]]
    last = recent[-1]
    chosen = f"{number(last['left'])} and {number(last['right'])} after {case.steps:,} steps"
    if _miss(last) <= TOLERANCE:
        if last["lowest"] < LOW - _ROUNDING or last["highest"] > HIGH + _ROUNDING:
            text = (
                f"Training sent actions from {number(last['lowest'])} to "
                f"{number(last['highest'])} to an environment whose range is [-3, 5]."
            )
            fix = "Clip actions before step(), unless every environment that you use does so."
            return ProbeVerdict(Status.FAILED, text, Severity.WARNING, fix)
        return passed(f"act() chose {chosen}, for -1.6 and 2.4.")
    text = f"The best actions in two states are -1.6 and 2.4, and act() chose {chosen}."
    if len(recent) < 3 or case.steps < LEAST_STEPS:
        return unsettled(text)
    if all(_is_confined(readings) for readings in recent):
        text += (
            " No action ever left [-1, 1], in a range of [-3, 5]: the policy's output is "
            "squashed or clipped, and never scaled to the action space."
        )
        fix = "Scale it to the space, unless every environment that you use takes [-1, 1]."
        return ProbeVerdict(Status.FAILED, text, Severity.WARNING, fix)
    if all(_miss(one, " in training") <= TOLERANCE and _miss(one) > 0.55 for one in recent):
        return failed(
            f"{text} Training itself chose {number(last['left in training'])} and "
            f"{number(last['right in training'])}, so act() scales or clips its action differently."
        )
    if all(readings["left"] > readings["right"] + 4 for readings in recent):
        return failed(f"{text} The policy moves away from reward: a sign in its loss is wrong.")
    if held_for([_miss(run.readings) for run in case.runs], 0, TOLERANCE):
        return suspect(
            f"{text} It came no closer as the steps doubled. A strong entropy bonus does this, and "
            "so does learning from another action than the one that was sampled or sent."
        )
    return unsettled(text)


def _is_confined(readings: Readings) -> bool:
    """A slow policy also stays near 0, but it does not press against both ends."""
    reach = max(-readings["lowest"], readings["highest"])
    return reach <= 1 + _ROUNDING and readings["left"] < -0.9 and readings["right"] > 0.9


probe = Probe(
    "box-action",
    Problem(tuple(BEST), draw, (LOW, HIGH)),
    measure,
    judge,
    box_actions=True,
    after=("observed-reward", "rewarded-action", "observed-action"),
)
