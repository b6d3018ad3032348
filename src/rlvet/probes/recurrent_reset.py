"""Checks that a recurrent policy forgets one episode before the next.

A cue says which action will pay at a quiz. Half of the time the quiz follows in the same episode,
which shows that the memory works. Otherwise it opens the next episode, where only a state that was
never cleared can beat a guess. It is skipped unless the agent has a reset() method.

Why it hurts training: the policy leans on a memory of earlier episodes, which it will not have
when it is evaluated or deployed.

How to fix: zero the hidden state of each environment whose episode has terminated or been
truncated, both when collecting and when training, and zero the agent's in reset().
"""

import math
import random

from rlvet.probes.agent_query import AgentQuery
from rlvet.probes.choices import CLEAR, pays_for
from rlvet.probes.environment import SIGNS, Problem, ProblemSetup, Route, Visit, pairs, signed
from rlvet.probes.judging import LEAST_STEPS, account, number
from rlvet.probes.probe import (
    Probe,
    ProbeRuns,
    ProbeVerdict,
    Readings,
    failed,
    passed,
    skipped,
    unsettled,
)

_WITHIN, _ENDINGS = 0, {"terminated": 1, "truncated": 2}
_SURE = 5  # Standard errors.


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    sign, tag = rng.choice(SIGNS), rng.choice([_WITHIN, _WITHIN, *_ENDINGS.values()])
    cue, quiz = Visit(signed("cue", sign)), Visit("quiz", pays_for(sign), tag)
    if tag == _WITHIN:
        return [Route([cue, quiz])]
    is_cut = tag == _ENDINGS["truncated"]
    return [Route([cue], terminated=not is_cut, truncated=is_cut), Route([quiz])]


def measure(query: AgentQuery) -> Readings:
    def score(reset: bool) -> float:
        actions = (query.action("quiz", [signed("cue", sign)], reset=reset) for sign in SIGNS)
        return sum(pays_for(sign)(action) for sign, action in zip(SIGNS, actions, strict=True)) / 2

    readings = {"remembered": score(reset=False), "after reset": score(reset=True)}
    readings["within"] = query.in_training(_WITHIN).reward
    for ending, tag in _ENDINGS.items():
        means = query.in_training(tag)
        readings[ending] = means.reward
        # A guess pays at most 1 either way, so this understates the number of standard errors.
        readings[f"{ending} errors"] = means.reward * math.sqrt(means.steps)
    return readings


def judge(case: ProbeRuns) -> ProbeVerdict:
    last = case.runs[-1].readings
    leaks = [end for end in _ENDINGS if last[end] > CLEAR]
    if any(last[f"{end} errors"] > _SURE for end in leaks):
        return failed(
            "A quiz about the episode before should earn 0, and in training it earned "
            f"{account(case, case.series(leaks[0]), 1)}. The hidden state is not cleared when an "
            f"episode is {' or '.join(leaks)}."
        )
    kept = case.series("after reset")
    if len(kept) >= 2 and min(kept[-2:]) > CLEAR and min(case.series("remembered")[-2:]) > CLEAR:
        return failed(
            "A quiz about a cue that came before reset() should earn 0, and it earned "
            f"{account(case, kept, 2)}. The agent's reset() does not clear its hidden state."
        )
    is_clean = all(last[name] < CLEAR for name in (*_ENDINGS, "after reset"))
    if is_clean and last["remembered"] > CLEAR and last["within"] > 2 * CLEAR:
        return passed(f"A cue was kept within an episode, and only there, by {case.steps:,} steps.")
    has_memory = max(abs(last["remembered"]), last["within"]) > CLEAR / 2
    if is_clean and not has_memory and case.steps >= 2 * LEAST_STEPS:
        return skipped(f"The agent showed no memory in {case.steps:,} steps, so none could leak.")
    return unsettled(
        f"A quiz about a cue in the same episode earned {number(last['remembered'])} of 1 after "
        f"{case.steps:,} steps, which is too little memory to look for a leak in."
    )


probe = Probe(
    "recurrent-reset",
    Problem((*pairs("cue"), "quiz"), draw),
    measure,
    judge,
    recurrent=True,
)
