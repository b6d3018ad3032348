"""CMA-ES over small feedback policies, over waves and over action sequences."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rlvet.search.evolution import Evolution
from rlvet.search.objectives import Objective
from rlvet.search.player import Player
from rlvet.search.policies import Described, Feedback, Script, Wave
from rlvet.search.pool import Candidate, Pool

MOST_WEIGHTS = 5000
HIDDEN_UNITS = 4
KNOTS = 8
GENERATIONS_PER_OFFER = 3
STALE_OFFERS = 5


@dataclass(frozen=True)
class Family:
    """Policies that are built from a vector of numbers."""

    name: str
    size: int
    build: Callable[[np.ndarray], Described]
    step_size: float = 0.6

    def offer(self, pool: Pool, genes: np.ndarray, method: str | None = None) -> Candidate:
        candidate = pool.offer(self.build(genes), method or self.name)
        pool.families.setdefault(self.name, {})[candidate] = genes
        return candidate

    def best_genes(self, pool: Pool, objective: Objective) -> np.ndarray | None:
        """Of its best member; one that played several seeds is trusted over one that had luck."""
        members = pool.families.get(self.name)
        if not members:
            return None
        return members[max(members, key=lambda c: (c.played > 2, c.score(objective)))]


def feedback(player: Player, hidden: int = 0) -> Family:
    actions, observations = player.actions, player.observations
    return Family(
        "CMA-ES over neural policies" if hidden else "CMA-ES over linear policies",
        Feedback.weight_count(actions, observations, hidden) if observations.size else 0,
        lambda weights: Feedback(actions, observations, weights, hidden),
        # Many inputs add up, and would pin every action to its bounds.
        step_size=min(0.6, 1.2 / math.sqrt(observations.size + 1)),
    )


def constant(player: Player) -> Family:
    actions = player.actions
    size = actions.size if actions.continuous else 0
    return Family("CMA-ES over constants", size, lambda v: Script(actions, [], [actions.decode(v)]))


def waves(player: Player) -> Family:
    actions = player.actions

    def build(genes: np.ndarray) -> Wave:
        middle, real, imaginary = genes[2:].reshape(3, actions.size)
        period = 2 + 12 * math.exp(min(max(genes[0], -5), 4))
        return Wave(actions, middle, real + 1j * imaginary, period, phase=genes[1])

    return Family("CMA-ES over waves", 2 + 3 * actions.size, build, step_size=0.8)


def sequences(player: Player) -> Family:
    actions = player.actions
    hold = max(1, player.longest // KNOTS)

    def build(genes: np.ndarray) -> Script:
        knots = [actions.decode(knot) for knot in genes.reshape(KNOTS, actions.size)]
        return Script(actions, [knot for knot in knots[:-1] for _ in range(hold)], knots[-1:])

    return Family("CMA-ES over action sequences", KNOTS * actions.size, build)


def evolve(pool: Pool, objective: Objective, family: Family) -> Iterator[None]:
    """Restart whenever a run stalls: in turn from the family's best so far, and from nothing."""
    if not 0 < family.size <= MOST_WEIGHTS:
        return
    rng, restart, start = pool.player.rng, 0, None
    while True:
        previous, start = start, family.best_genes(pool, objective)
        if start is not None and (restart % 2 == 0 or start is not previous):
            evolution = Evolution(start, family.step_size / 2, rng)
        else:
            evolution = Evolution(np.zeros(family.size), family.step_size, rng)
        seeds_each = _seeds_needed(pool, objective, restart)
        yield from _run(pool, objective, family, evolution, seeds_each)
        restart += 1


def _seeds_needed(pool: Pool, objective: Objective, restart: int) -> int:
    """More seeds for each policy where the leader's luck is large beside what it has gained."""
    leader = pool.best(objective)
    luck = np.std([objective.score(o.discounted, o.goal) for o in leader.outcomes])
    gained = leader.score(objective) - min(c.score(objective) for c in pool.finishers)
    return min(2 + restart, 4) if luck > 0.1 * gained else 1


def _run(
    pool: Pool, objective: Objective, family: Family, evolution: Evolution, seeds_each: int
) -> Iterator[None]:
    record, stale, first_leader = -math.inf, 0, pool.best(objective)
    while stale < STALE_OFFERS and 1e-3 < evolution.step_size < 1e3:
        for _ in range(GENERATIONS_PER_OFFER):
            fittest = yield from _generation(pool, objective, family, evolution, seeds_each)
        offered = [family.offer(pool, genes) for genes in (evolution.mean, fittest)]
        # Every candidate has played the first seed, whereas their means are over different seeds.
        firsts = [candidate.outcomes[0] for candidate in offered if candidate.outcomes]
        score = max((objective.score(o.discounted, o.goal) for o in firsts), default=-math.inf)
        leading = pool.best(objective) in offered
        stale = 0 if score > record or leading else stale + 1
        record = max(record, score)
        yield
        # Another method has found a better member of the family, so start again from that.
        leader = pool.best(objective)
        overtaken = leader is not first_leader and leader.method != family.name
        if overtaken and leader in pool.families[family.name]:
            return


def _generation(
    pool: Pool, objective: Objective, family: Family, evolution: Evolution, seeds_each: int
) -> Generator[None, None, np.ndarray]:
    # One generation shares its seeds, so that luck does not decide the ranking.
    seeds = [pool.new_seed() for _ in range(seeds_each)]
    generation, fitness = evolution.ask(), []
    for genes in generation:
        policy = family.build(genes)
        outcomes = [o for seed in seeds if (o := pool.player.play(policy, seed)) is not None]
        pool.policies_tried += 1
        if outcomes:
            earned = fmean(o.discounted for o in outcomes)
            fitness.append((objective.score(earned, fmean(o.goal for o in outcomes)), earned))
        else:
            fitness.append((-math.inf, -math.inf))
    ranking = sorted(range(len(fitness)), key=fitness.__getitem__, reverse=True)
    evolution.tell(ranking)
    yield
    return generation[ranking[0]]
