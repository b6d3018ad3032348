"""Bold changes to linear policies, which CMA-ES would need many small steps to make.

Good controllers are often a few strong wires, and an exploit is often an honest controller with a
sign flipped (going backwards) or a gain turned down (never quite arriving).
"""

from collections.abc import Iterator

import numpy as np

from rlvet.search.methods.evolved import MOST_WEIGHTS, feedback
from rlvet.search.objectives import Objective
from rlvet.search.pool import Pool

METHOD = "rewiring linear policies"
GAINS = (-3.0, -1.0, 1.0, 3.0)
FACTORS = (-1.0, -1.0, 0.0, 0.25, 0.5, 2.0, 4.0)
MOST_SHIFTS = 6


def rewire(pool: Pool, objective: Objective) -> Iterator[None]:
    player, rng, family = pool.player, pool.player.rng, feedback(pool.player)
    if not 0 < family.size <= MOST_WEIGHTS:
        return
    shape = (player.actions.size, player.observations.size + 1)

    # Observations often hold a vector with the action's own axes, such as the way to a target.
    for shift in rng.permutation(max(shape[1] - shape[0], 0))[:MOST_SHIFTS]:
        for gain in (-3.0, 3.0):
            family.offer(pool, gain * np.eye(*shape, shift).ravel(), METHOD)
            yield
    while True:
        # Parents that are good at another objective are how an honest policy is turned into a cheat.
        aim = (
            objective if rng.random() < 0.5 else pool.objectives[rng.integers(len(pool.objectives))]
        )
        parent = family.best_genes(pool, aim)
        weights = np.zeros(shape) if parent is None else parent.reshape(shape).copy()
        _change(weights, rng)
        family.offer(pool, weights.ravel(), METHOD)
        yield


def _change(weights: np.ndarray, rng: np.random.Generator) -> None:
    row, column = rng.integers(weights.shape)
    factor, kind = rng.choice(FACTORS), rng.random()
    if kind < 0.25 or not weights.any():
        weights[row, column] += rng.choice(GAINS) * rng.choice((0.2, 1.0))
    elif kind < 0.45:
        weights[row, column] *= factor
    elif kind < 0.6:
        weights[:, column] *= factor
    elif kind < 0.8:
        weights[row] *= factor or -1.0
    elif kind < 0.9:
        weights *= np.exp(rng.normal())
    else:
        weights[np.abs(weights) < np.quantile(np.abs(weights), rng.uniform(0.3, 0.8))] = 0.0
