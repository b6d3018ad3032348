"""Constants, short loops and sparse patterns, and then small changes to the best of them."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet.search.objectives import Objective
from rlvet.search.policies import Script, runs
from rlvet.search.pool import Pool
from rlvet.search.survey import METHOD

MOST_PAIRS = 16
RUN_LENGTHS = (1, 1, 1, 2, 3, 5, 8, 13, 21)


def constants(pool: Pool) -> None:
    actions = pool.player.actions
    for action in actions.palette:
        pool.offer(Script(actions, [], [action]), METHOD)


def patterns(pool: Pool, objective: Objective) -> Iterator[None]:
    actions, rng = pool.player.actions, pool.player.rng
    pairs = list(itertools.permutations(actions.palette, 2))
    # Every search takes its own draw of the pairs, since a large palette has too many.
    for index in rng.permutation(len(pairs))[:MOST_PAIRS]:
        first, second = pairs[index]
        pool.offer(Script(actions, [first], [second]), METHOD)
        pool.offer(Script(actions, [], [first, second]), METHOD)
        yield
    while True:
        if pairs and rng.random() < 0.3:
            first, second = pairs[rng.integers(len(pairs))]
            hold = _run_length(rng)
            loop = [first] * (hold if rng.random() < 0.5 else 1) + [second] * hold
            # Starting part of the way through a swing keeps it centred on where it began.
            pool.offer(Script(actions, loop[(hold + 1) // 2 :], loop), METHOD)
        else:
            pool.offer(_changed(pool, _a_good_script(pool, objective)), METHOD)
        yield


def _a_good_script(pool: Pool, objective: Objective) -> Script:
    # Recent scripts join the finishers, so that the search can drift across a plateau.
    known = dict.fromkeys(pool.finishers + pool.candidates[:40] + pool.candidates[-100:])
    scripts = [(c.score(objective), c.policy) for c in known if isinstance(c.policy, Script)]
    scripts.sort(key=lambda pair: (-pair[0], pair[1].complexity))
    return scripts[min(int(pool.player.rng.exponential(2)), len(scripts) - 1)][1]


def _changed(pool: Pool, script: Script) -> Script:
    actions, rng = pool.player.actions, pool.player.rng
    opening, loop = runs(script.opening), runs(script.loop)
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
            part[at] = (part[at][0], min(max(count, 1), pool.player.horizon))
    return Script(actions, _unrolled(opening), _unrolled(loop))


def _run_length(rng: np.random.Generator) -> int:
    return RUN_LENGTHS[rng.integers(len(RUN_LENGTHS))]


def _unrolled(part: list[tuple[Any, int]]) -> list[Any]:
    return [action for action, count in part for _ in range(count)]
