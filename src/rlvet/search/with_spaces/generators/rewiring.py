"""Bold changes to linear policies, which CMA-ES would need many small steps to make.

Good controllers are often a few strong wires, and an exploit is often an honest controller with a
sign flipped (going backwards) or a gain turned down (never quite arriving).
"""

import itertools
from collections.abc import Iterator

import numpy as np

from rlvet.search.with_spaces.generators.evolved import MOST_WEIGHTS, feedback
from rlvet.search.with_spaces.objectives import GOAL, REWARD, Objective
from rlvet.search.with_spaces.player import Trajectory
from rlvet.search.with_spaces.policies import SpacePolicy
from rlvet.search.with_spaces.race import AT_A_TIME, SpaceRace

METHOD = "rewiring linear policies"
GAINS = (-3.0, -1.0, 1.0, 3.0)
FACTORS = (-1.0, -1.0, 0.0, 0.25, 0.5, 0.85, 1.2, 2.0, 4.0)
MOST_SHIFTS, MOST_MIRRORS, MOST_DROPPED = 6, 3, 3


def rewire(race: SpaceRace, objective: Objective) -> Iterator[object]:
    player, rng, family = race.player, race.player.rng, feedback(race.player)
    if not 0 < family.size <= MOST_WEIGHTS:
        return
    shape = (player.actions.size, player.observations.size + 1)

    def changed() -> np.ndarray:
        # A parent that is good at another objective is how an honest policy becomes a cheat.
        aims = [objective] if rng.random() < 0.5 else race.objectives
        parent = family.best_parameters(race, aims[rng.integers(len(aims))])
        weights = np.zeros(shape) if parent is None else parent.reshape(shape).copy()
        _change(weights, rng)
        return weights.ravel()

    # Observations often hold a vector with the action's own axes, such as the way to a target.
    shifts = rng.permutation(max(shape[1] - shape[0], 0))[:MOST_SHIFTS]
    aligned = [gain * np.eye(*shape, shift).ravel() for shift in shifts for gain in (-3.0, 3.0)]
    yield from family.offer_each(race, aligned, METHOD)
    mirrored: list[np.ndarray] = []
    while True:
        for parent in (
            family.best_parameters(race, aim) for aim in (REWARD, GOAL) if objective.side
        ):
            if parent is not None and not any(parent is done for done in mirrored):
                mirrored.append(parent)
                images = _mirror_images(race, family.build(parent), parent.reshape(shape))
                list(family.offer_each(race, [image.ravel() for image in images], METHOD))
        yield from family.offer_each(race, [changed() for _ in range(AT_A_TIME)], METHOD)


def _mirror_images(
    race: SpaceRace, policy: SpacePolicy, weights: np.ndarray
) -> Iterator[np.ndarray]:
    """Versions in which one part of the action changes sign.

    A wire that play never tested may do anything in the mirror. So the other parts of the action
    are held at their usual values, and wires from steady features are dropped in turn.
    """
    player, trajectory = race.player, Trajectory(with_features=True)
    if player.play(policy, race.seeds[0], trajectory) is None:
        return
    settled = np.array(trajectory.features[len(trajectory.features) // 2 :])
    usual = np.append(player.observations.standardised(settled.mean(axis=0)), 1.0)
    # A feature that hovers about zero is an error being corrected, however little it varies.
    steadiest = np.argsort(settled.std(axis=0) / (np.abs(settled.mean(axis=0)) + 1e-12))[
        :MOST_DROPPED
    ]
    drops = [
        dropped
        for count in range(len(steadiest) + 1)
        for dropped in itertools.combinations(steadiest.tolist(), count)
    ]
    for row in player.rng.permutation(len(weights))[:MOST_MIRRORS]:
        for dropped in drops:
            mirrored = np.zeros_like(weights)
            mirrored[row] = -weights[row]
            mirrored[row, list(dropped)] = 0.0
            wanted = weights @ usual
            wanted[row] *= -1
            mirrored[:, -1] += wanted - mirrored @ usual
            yield mirrored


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
