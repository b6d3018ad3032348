"""Checks that nothing crosses from one episode into the last, and that nothing is cut early.

A cue in one episode sets the reward of the next, which does not show it. The cue is worth 0, but
an advantage that runs across the boundary gives it gamma times lambda. A second cue ends on an
observation that is worth 1, and a short episode pays on its last step, to show a shifted flag.

Why it hurts training: actions get credit for the luck of the next episode, or lose the reward that
ends their own. The errors often average out, so the run only looks noisy.

How to fix: the flag of step t says that the episode ended with step t. Stop the bootstrap there on
termination, and stop the advantage's trace there on both termination and truncation.
"""

import random

from rlvet.probes.environment import SIGNS, Problem, ProblemSetup, Route, Visit, pairs, signed
from rlvet.probes.judging import UNIT, Claim, contrasts, judge_claims
from rlvet.probes.probe import Probe, ProbeRuns, ProbeVerdict

_MEASURED = ("first", "second", "cue", "cut cue", "open cue")


def draw(rng: random.Random, setup: ProblemSetup) -> list[Route]:
    sign = rng.choice(SIGNS)
    first, second, cue, cut_cue, open_cue = (Visit(signed(name, sign)) for name in _MEASURED)
    paid, secret = Visit(signed(UNIT, sign), sign), Route([Visit("secret", sign)])
    short = [first, second, paid][rng.randrange(3) if setup.recurrent else 0 :]
    rest = Route([Visit("rest")])
    return rng.choice(
        [
            [Route(short), rest],
            [Route([cue]), secret],
            [Route([cut_cue], "rest", terminated=False, truncated=True), secret],
            [Route([open_cue], last=paid.state), Route([paid]), rest],
        ]
    )


def judge(case: ProbeRuns) -> ProbeVerdict:
    gamma = case.gamma
    hidden = "A step that pays 0 and {}, before an episode that pays 1 without showing it,"
    claims = [
        Claim(
            "second",
            "The step before one that pays 1 and terminates",
            gamma,
            lambda _: (
                "The same reward in mid-episode was discounted rightly, so the return is cut one "
                "step early: the end-of-episode flags are read from the following step."
            ),
            tolerance=0.1,
        ),
        Claim(
            "first",
            "The first step of an episode that pays 1 on its third",
            gamma**2,
            lambda _: (
                "Later steps were valued rightly, so the return is cut after an episode's first "
                "step: the end-of-episode flags are read from the step before."
            ),
            tolerance=0.1,
        ),
        Claim(
            "open cue",
            "A step that pays 0 and terminates, before an observation that is worth 1,",
            0,
            lambda _: "The next value is added after termination: the flag does not reach it.",
            tolerance=0.1,
        ),
        Claim(
            "cue",
            hidden.format("terminates"),
            0,
            lambda _: (
                "The advantage, or an n-step return, runs across episodes: its trace is not cut "
                "when an episode ends."
            ),
            tolerance=0.1,
        ),
        Claim(
            "cut cue",
            hidden.format("is truncated"),
            0,
            lambda _: (
                "The advantage, or an n-step return, runs across episodes at a time limit: its "
                "trace is cut on termination, but not on truncation."
            ),
            tolerance=0.1,
        ),
    ]
    return judge_claims(case, claims, "No value crossed an episode's end or stopped short of it")


probe = Probe(
    "episode-boundary",
    Problem((*pairs(UNIT, *_MEASURED), "secret", "rest"), draw),
    contrasts(*_MEASURED),
    judge,
    critic=True,
    control="delayed-reward",
    after=("constant-value", "parallel-environments"),
)
