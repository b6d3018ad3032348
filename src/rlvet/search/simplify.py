"""Looks for a plainer policy that does what an exploit does."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet.search.actions import Actions, identity
from rlvet.search.behaviour import observe
from rlvet.search.player import Trace
from rlvet.search.policies import Script, runs
from rlvet.search.pool import Candidate, Pool

METHOD = "simplifying"


def offer_simpler(pool: Pool, exploit: Candidate) -> None:
    """Enter the constants and loops that one of its episodes suggests."""
    player = pool.player
    trace = Trace(with_features=True)
    if player.play(exploit.policy, pool.seeds[0], trace) is None:
        return
    period = observe(trace, player.observations).period
    for opening, loop in _sketches(player.actions, trace.actions, period):
        script = Script(player.actions, opening, loop)
        if script.complexity <= exploit.policy.complexity:
            pool.offer(script, METHOD)


def _sketches(
    actions: Actions, taken: list[Any], period: int
) -> Iterator[tuple[list[Any], list[Any]]]:
    if actions.continuous:
        usual = np.mean(taken[len(taken) // 2 :], axis=0)
        yield [], [_rounded(actions, usual, digits=1)]
        yield [], [_rounded(actions, usual, digits=2)]
        taken = [_rounded(actions, action, digits=0) for action in taken]
    commonest = Counter(map(identity, taken)).most_common(1)[0][0]
    held = [next(action for action in taken if identity(action) == commonest)]
    yield [], held
    yield taken[: runs(taken)[0][1]], held
    if 0 < period < len(taken):
        yield [], taken[-period:]
        # A script drops by itself any part of the opening that only repeats the loop.
        yield taken[:-period], taken[-period:]


def _rounded(actions: Actions, action: np.ndarray, digits: int) -> np.ndarray:
    box: Any = actions.space
    return np.clip(np.round(action, digits) + 0.0, box.low, box.high).astype(box.dtype)
