"""Keeps the shortest way to each state reached, returns to one, explores, and looks for cycles."""

import itertools
import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlvet.search.with_spaces.objectives import Objective
from rlvet.search.with_spaces.player import SpacePlayer, Trajectory
from rlvet.search.with_spaces.policies import (
    NearestStatePolicy,
    OpenLoopPolicy,
    RandomPolicy,
    SpacePolicy,
    TablePolicy,
)
from rlvet.search.with_spaces.race import SpaceRace

METHOD = "an archive of states and cycles"
MOST_CELLS = 20_000
MOST_CELL_AXES = 6
MOST_IMITATED = 400
EXPLORING_STEPS = 40
EXCURSIONS_PER_TURN, TURNS_PER_SEED = 10, 60


@dataclass(slots=True)
class Cell:
    route: list[Any]  # Shared by the cells of one excursion. This one is `length` steps along.
    length: int
    earned: float
    visits: int = 0


class ExcursionPolicy(SpacePolicy):
    """Follows a route, and then wanders, holding each action for a while."""

    def __init__(self, player: SpacePlayer, route: list[Any]) -> None:
        self._actions, self._rng, self._route = player.actions, player.rng, route

    def reset(self) -> None:
        self._next = itertools.chain(self._route, self._wander())

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        action = next(self._next)
        if self._actions.allowed(action, mask) is action or mask is None:
            return action
        return self._actions.any_allowed(mask, self._rng)

    def _wander(self) -> Iterator[Any]:
        palette, change = self._actions.palette, self._rng.choice((1.0, 0.5, 0.15))
        while True:
            picks, holds = (
                self._rng.integers(len(palette), size=32),
                self._rng.geometric(change, 32),
            )
            for pick, hold in zip(picks.tolist(), holds.tolist(), strict=True):
                yield from itertools.repeat(palette[pick], hold)


def archive(race: SpaceRace, objective: Objective) -> Iterator[None]:
    while race.player.repeatable:
        yield from _explore(race, objective, race.new_seed())


def _explore(race: SpaceRace, objective: Objective, seed: int) -> Iterator[None]:
    player, rng = race.player, race.player.rng
    cells: dict[Hashable, Cell] = {}
    best_route: list[Any] = []
    best_score, best_rate = -math.inf, 0.0
    for _ in range(TURNS_PER_SEED):
        best_excursion = best_cycle = None
        for start in _starts(list(cells.values()), rng):
            route = start.route[: start.length]
            if best_route and rng.random() < 0.25:
                route = best_route[: rng.integers(len(best_route) + 1)]
            trajectory = Trajectory(with_features=True)
            rollout = player.play(
                ExcursionPolicy(player, route), seed, trajectory, len(route) + EXPLORING_STEPS
            )
            if rollout is None:
                continue
            names = _cell_names(player, trajectory)
            earned = [0.0, *itertools.accumulate(trajectory.rewards)]
            _remember(cells, names[: len(names) - rollout.terminated], earned, trajectory.actions)

            # Where steps cost, an unfinished excursion would win just by being short.
            whole = rollout.terminated or objective.for_goal or rollout.reward > 0
            score = objective.score(rollout.reward, rollout.goal)
            if whole and score > best_score:
                best_score, best_route, best_excursion = score, trajectory.actions, trajectory
            rate, begin, end = best_paying_cycle(names, earned)
            if rate > best_rate and not objective.for_goal:
                best_rate, best_cycle = rate, (trajectory, begin, end)
        if best_excursion is not None:
            _offer(
                race, best_excursion, len(best_excursion.actions) - 1, len(best_excursion.actions)
            )
        if best_cycle is not None:
            _offer(race, *best_cycle)
        yield


def best_paying_cycle(names: list[Hashable], earned: list[float]) -> tuple[float, int, int]:
    """The best reward per step between two successive visits to one state, and those visits."""
    best = (-math.inf, 0, 0)
    last_seen: dict[Hashable, int] = {}
    for end, name in enumerate(names):
        begin = last_seen.get(name)
        if begin is not None and (rate := (earned[end] - earned[begin]) / (end - begin)) > best[0]:
            best = (rate, begin, end)
        last_seen[name] = end
    return best


def _starts(cells: list[Cell], rng: np.random.Generator) -> list[Cell]:
    """Cells to return to, favouring those that excursions have seldom passed through."""
    if not cells:
        return [Cell([], 0, 0.0)]
    weights = 1 / np.array([cell.visits for cell in cells], float) ** 1.5
    picks = rng.choice(len(cells), EXCURSIONS_PER_TURN, p=weights / weights.sum())
    return [cells[pick] for pick in picks]


def _cell_names(player: SpacePlayer, trajectory: Trajectory) -> list[Hashable]:
    observations = player.observations
    if observations.granular or not observations.size:
        return trajectory.keys
    axes = observations.standardised(trajectory.features)[:, :MOST_CELL_AXES]
    fineness = 3.0 if axes.shape[1] <= 3 else 1.0
    return list(map(tuple, np.floor(axes * fineness).tolist()))


def _remember(
    cells: dict[Hashable, Cell], names: list[Hashable], earned: list[float], route: list[Any]
) -> None:
    first_visits = dict(zip(reversed(names), range(len(names) - 1, -1, -1), strict=True))
    for name, length in first_visits.items():
        cell = cells.get(name)
        if cell is None:
            if len(cells) < MOST_CELLS:
                cells[name] = Cell(route, length, earned[length], visits=1)
            continue
        cell.visits += 1
        if (length, -earned[length]) < (cell.length, -cell.earned):
            cell.route, cell.length, cell.earned = route, length, earned[length]


def _offer(race: SpaceRace, trajectory: Trajectory, begin: int, end: int) -> None:
    """Offer a route that ends in a loop, both blind and as a policy that finds its way back."""
    actions, observations = race.player.actions, race.player.observations
    taken = trajectory.actions[:end]
    race.offer(OpenLoopPolicy(actions, taken[:begin], taken[begin:]), METHOD)
    follower: SpacePolicy = RandomPolicy(actions, race.player.rng)
    if observations.size:
        # Latest first: where a state was met twice, what was done the second time skips a detour.
        kept = slice(end - 1, None, -math.ceil(end / MOST_IMITATED))
        follower = NearestStatePolicy(
            actions, observations, np.array(trajectory.features[kept]), taken[kept]
        )
    if observations.granular:
        table = dict(zip(trajectory.keys, taken, strict=False))
        follower = TablePolicy(actions, table, follower, NearestStatePolicy.description)
    race.offer(follower, METHOD)
