"""A row of states that leads to a reward, with spare steps that keep it clear of both endings."""

import random
import statistics
from collections.abc import Callable

from rlvet.core.wording import count
from rlvet.probes.environment import SIGNS, ProblemSetup, Route, Visit, pairs, signed
from rlvet.probes.judging import UNIT, Claim
from rlvet.probes.probe import ProbeRuns

LENGTH = 5
LINKS = tuple(f"{distance} before" for distance in range(1, LENGTH + 1))
STATES = (*pairs("start", *LINKS, UNIT), "spent")


def route(rng: random.Random, setup: ProblemSetup, waits: int = 1) -> Route:
    """With one wait it has nine steps, so it drifts against the usual rollout lengths."""
    sign = rng.choice(SIGNS)
    names = ["start"] * waits + list(reversed(LINKS))
    visits = [Visit(signed(name, sign)) for name in names]
    visits += [Visit(signed(UNIT, sign), sign), Visit("spent"), Visit("spent")]
    # A recurrent critic is asked about each state just after a reset, so it must have met that.
    return Route(visits[rng.randrange(len(names) + 1) :] if setup.recurrent else visits)


def claims(gamma: float, cause: Callable[[float], str]) -> list[Claim]:
    """The farthest state comes first, since a wrong discount shows most there."""
    return [
        Claim(
            LINKS[distance - 1],
            f"A state {count(distance, 'step')} before a reward of 1",
            gamma**distance,
            cause,
            links=distance,
        )
        for distance in range(LENGTH, 0, -1)
    ]


def discount_shown(case: ProbeRuns, runs: int) -> float | None:
    """Return the discount that fits every link over the last runs, if one does."""
    links = [
        statistics.fmean(claim.values(case)[-runs:]) for claim in reversed(claims(case.gamma, str))
    ]

    def misfit(discount: float) -> float:
        return max(abs(value - discount**power) for power, value in enumerate(links, 1))

    best = min((step / 200 for step in range(301)), key=misfit)
    return best if misfit(best) <= 0.06 else None
