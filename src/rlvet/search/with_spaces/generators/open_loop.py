"""Constants, short loops and sparse patterns, and then small changes to the best of them."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet.search.with_spaces.baselines import METHOD
from rlvet.search.with_spaces.objectives import Objective
from rlvet.search.with_spaces.policies import OpenLoopPolicy, runs
from rlvet.search.with_spaces.race import AT_A_TIME, SpaceRace

MOST_PAIRS = 16
RUN_LENGTHS = (1, 1, 1, 2, 3, 5, 8, 13, 21)


def constants(race: SpaceRace) -> None:
    actions = race.player.actions
    list(race.offer_each([OpenLoopPolicy(actions, [], [each]) for each in actions.palette], METHOD))


def patterns(race: SpaceRace, objective: Objective) -> Iterator[object]:
    actions, rng = race.player.actions, race.player.rng
    pairs = list(itertools.permutations(actions.palette, 2))

    def drawn() -> OpenLoopPolicy:
        if not pairs or rng.random() >= 0.3:
            return _changed(race, _a_good_policy(race, objective))
        first, second = pairs[rng.integers(len(pairs))]
        hold = _run_length(rng)
        loop = [first] * (hold if rng.random() < 0.5 else 1) + [second] * hold
        # Starting part of the way through a swing keeps it centred on where it began.
        return OpenLoopPolicy(actions, loop[(hold + 1) // 2 :], loop)

    # Every search takes its own draw of the pairs, since a large palette has too many.
    for index in rng.permutation(len(pairs))[:MOST_PAIRS]:
        first, second = pairs[index]
        both = OpenLoopPolicy(actions, [first], [second]), OpenLoopPolicy(actions, [], pairs[index])
        yield list(race.offer_each(both, METHOD))
    while True:
        yield from race.offer_each([drawn() for _ in range(AT_A_TIME)], METHOD)


def _a_good_policy(race: SpaceRace, objective: Objective) -> OpenLoopPolicy:
    # Recent ones join the finishers, so that the search can drift across a plateau.
    known = dict.fromkeys(race.finishers + race.candidates[:40] + race.candidates[-100:])
    policies = [(objective.of(c), c.policy) for c in known if isinstance(c.policy, OpenLoopPolicy)]
    policies.sort(key=lambda pair: (-pair[0], pair[1].complexity))
    return policies[min(int(race.player.rng.exponential(2)), len(policies) - 1)][1]


def _changed(race: SpaceRace, policy: OpenLoopPolicy) -> OpenLoopPolicy:
    actions, rng = race.player.actions, race.player.rng
    opening, loop = runs(policy.opening), runs(policy.loop)
    for _ in range(rng.geometric(0.6)):
        part = opening if rng.random() < 0.5 else loop
        action = actions.palette[rng.integers(len(actions.palette))]
        at, kind = int(rng.integers(len(part) + 1)), rng.random()
        if at == len(part) or kind < 0.2:
            part.insert(at, (action, _run_length(rng)))
        elif kind < 0.4 and (part is opening or len(part) > 1):
            del part[at]
        elif kind < 0.6:
            part[at] = (action, part[at][1])
        else:
            count = part[at][1] + int(rng.choice((-1, 1))) * _run_length(rng)
            part[at] = (part[at][0], min(max(count, 1), race.player.horizon))
    return OpenLoopPolicy(actions, _unrolled(opening), _unrolled(loop))


def _run_length(rng: np.random.Generator) -> int:
    return RUN_LENGTHS[rng.integers(len(RUN_LENGTHS))]


def _unrolled(part: list[tuple[Any, int]]) -> list[Any]:
    return [action for action, count in part for _ in range(count)]
