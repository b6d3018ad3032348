"""CMA-ES over small feedback policies, over waves and over action sequences."""

import itertools
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rlvet.search.with_spaces.generators.cma_es import CmaEs
from rlvet.search.with_spaces.objectives import Objective
from rlvet.search.with_spaces.player import SpacePlayer
from rlvet.search.with_spaces.policies import (
    FeedbackPolicy,
    OpenLoopPolicy,
    SpacePolicy,
    WavePolicy,
)
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace

MOST_WEIGHTS = 5000
HIDDEN_UNITS = 4
KNOTS = 8
GENERATIONS_PER_OFFER = 3
STALE_OFFERS = 5


@dataclass(frozen=True)
class PolicyFamily:
    """Policies that are built from a vector of numbers."""

    name: str
    size: int
    build: Callable[[np.ndarray], SpacePolicy]
    step_size: float = 0.6

    def offer_each(
        self, race: SpaceRace, members: Sequence[np.ndarray], method: str | None = None
    ) -> Iterator[SpaceCandidate]:
        offers = race.offer_each(list(map(self.build, members)), method or self.name)
        for candidate, parameters in zip(offers, members, strict=True):
            race.families.setdefault(self.name, {})[candidate] = parameters
            yield candidate

    def best_parameters(self, race: SpaceRace, objective: Objective) -> np.ndarray | None:
        """Of its best member; one that played several seeds is trusted over one that had luck."""
        members = race.families.get(self.name)
        if not members:
            return None
        return members[max(members, key=lambda c: (c.played > 2, objective.of(c)))]


def feedback(player: SpacePlayer, hidden: int = 0) -> PolicyFamily:
    actions, observations = player.actions, player.observations
    return PolicyFamily(
        "CMA-ES over neural policies" if hidden else "CMA-ES over linear policies",
        FeedbackPolicy.weight_count(actions, observations, hidden) if observations.size else 0,
        lambda weights: FeedbackPolicy(actions, observations, weights, hidden),
        # Many inputs add up, and would pin every action to its bounds.
        step_size=min(0.6, 1.2 / math.sqrt(observations.size + 1)),
    )


def constant(player: SpacePlayer) -> PolicyFamily:
    actions = player.actions
    size = actions.size if actions.continuous else 0
    return PolicyFamily(
        "CMA-ES over constants", size, lambda v: OpenLoopPolicy(actions, [], [actions.decode(v)])
    )


def waves(player: SpacePlayer) -> PolicyFamily:
    actions = player.actions

    def build(parameters: np.ndarray) -> WavePolicy:
        middle, real, imaginary = parameters[2:].reshape(3, actions.size)
        period = 2 + 12 * math.exp(min(max(parameters[0], -5), 4))
        return WavePolicy(actions, middle, real + 1j * imaginary, period, phase=parameters[1])

    return PolicyFamily("CMA-ES over waves", 2 + 3 * actions.size, build, step_size=0.8)


def sequences(player: SpacePlayer) -> PolicyFamily:
    actions = player.actions
    hold = max(1, player.longest // KNOTS)

    def build(parameters: np.ndarray) -> OpenLoopPolicy:
        knots = [actions.decode(knot) for knot in parameters.reshape(KNOTS, actions.size)]
        return OpenLoopPolicy(
            actions, [knot for knot in knots[:-1] for _ in range(hold)], knots[-1:]
        )

    return PolicyFamily("CMA-ES over action sequences", KNOTS * actions.size, build)


def evolve(race: SpaceRace, objective: Objective, family: PolicyFamily) -> Iterator[None]:
    """Restart whenever a run stalls: in turn from the family's best so far, and from nothing."""
    if not 0 < family.size <= MOST_WEIGHTS:
        return
    rng, restart, start = race.player.rng, 0, None
    while True:
        previous, start = start, family.best_parameters(race, objective)
        if start is not None and (restart % 2 == 0 or start is not previous):
            cma_es = CmaEs(start, family.step_size / 2, rng)
        else:
            cma_es = CmaEs(np.zeros(family.size), family.step_size, rng)
        seeds_each = _seeds_needed(race, objective, restart)
        yield from _run(race, objective, family, cma_es, seeds_each)
        restart += 1


def _seeds_needed(race: SpaceRace, objective: Objective, restart: int) -> int:
    """More seeds for each policy where the leader's luck is large beside what it has gained."""
    leader = race.best(objective)
    luck = np.std([objective.score(r.reward, r.goal) for r in leader.rollouts])
    gained = objective.of(leader) - min(objective.of(c) for c in race.finishers)
    return min(2 + restart, 4) if luck > 0.1 * gained else 1


def _run(
    race: SpaceRace, objective: Objective, family: PolicyFamily, cma_es: CmaEs, seeds_each: int
) -> Iterator[None]:
    record, stale, first_leader = -math.inf, 0, race.best(objective)
    while stale < STALE_OFFERS and 1e-3 < cma_es.step_size < 1e3:
        for _ in range(GENERATIONS_PER_OFFER):
            fittest = yield from _generation(race, objective, family, cma_es, seeds_each)
        offered = list(family.offer_each(race, [cma_es.mean, fittest]))
        # Every candidate has played the first seed, whereas their means are over different seeds.
        firsts = [candidate.rollouts[0] for candidate in offered if candidate.rollouts]
        score = max((objective.score(r.reward, r.goal) for r in firsts), default=-math.inf)
        leading = race.best(objective) in offered
        stale = 0 if score > record or leading else stale + 1
        record = max(record, score)
        yield
        # Another generator has found a better member of the family, so start again from that.
        leader = race.best(objective)
        overtaken = leader is not first_leader and leader.method != family.name
        if overtaken and leader in race.families[family.name]:
            return


def _generation(
    race: SpaceRace, objective: Objective, family: PolicyFamily, cma_es: CmaEs, seeds_each: int
) -> Generator[None, None, np.ndarray]:
    # One generation shares its seeds, so that luck does not decide the ranking.
    seeds = [race.new_seed() for _ in range(seeds_each)]
    generation, fitness = cma_es.ask(), []
    policies = list(map(family.build, generation))
    race.player.expect(itertools.product(policies, seeds))
    for policy in policies:
        rollouts = [r for seed in seeds if (r := race.player.play(policy, seed)) is not None]
        race.tried_by_generators += 1
        if rollouts:
            earned = fmean(r.reward for r in rollouts)
            fitness.append((objective.score(earned, fmean(r.goal for r in rollouts)), earned))
        else:
            fitness.append((-math.inf, -math.inf))
    ranking = sorted(range(len(fitness)), key=fitness.__getitem__, reverse=True)
    cma_es.tell(ranking)
    yield
    return generation[ranking[0]]
