"""Learns a table of the environment, where its states are few, and plans on that."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlvet.search.with_spaces.generators.tabular_model import ENDED, TabularModel
from rlvet.search.with_spaces.objectives import Objective
from rlvet.search.with_spaces.observations import key_of
from rlvet.search.with_spaces.player import SpacePlayer, Trajectory
from rlvet.search.with_spaces.policies import RandomPolicy, SpacePolicy, TablePolicy
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace

METHOD = "planning on a learned table"
CURIOUS_DISCOUNT, CURIOUS_SWEEPS = 0.95, 60
# A stationary plan cannot count down to the time limit, so try both patient and hasty ones.
DISCOUNTS = (0.99, 0.999, 0.9)
SMALLEST_ROUND = 1000


class ExplorationPolicy(SpacePolicy):
    """Tries whatever has not been tried in a state, and otherwise mostly follows a plan."""

    def __init__(self, player: SpacePlayer, model: TabularModel) -> None:
        self._actions, self._rng, self._model = player.actions, player.rng, model
        self._untried: dict[int, list[int]] = {}
        self._luck: list[float] = []
        self.plan: list[int] = []
        self.noise = 0.1
        self.reset()

    def reset(self) -> None:
        self.states: list[int] = []
        self.choices: list[int] = []

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        model, count = self._model, self._model.choices
        state = model.number(key_of(observation))
        untried = self._untried.get(state)
        if untried is None:
            untried = self._untried[state] = self._first_visit(state, mask)
        if not self._luck:
            self._luck = self._rng.random(1024).tolist()
        luck = self._luck.pop()
        if untried:
            choice = untried.pop()
        elif luck >= self.noise and state < len(self.plan) and self.plan[state] >= 0:
            choice = self.plan[state]
        else:
            choice = int(luck * 1e6) % count
        if mask is not None and self._actions.enumerated and not mask[choice] and mask.any():
            choice = int(self._rng.choice(np.flatnonzero(mask)))
        self.states.append(state)
        self.choices.append(choice)
        action = self._actions.palette[choice]
        return action if mask is None else self._actions.allowed(action, mask)

    def _first_visit(self, state: int, mask: np.ndarray | None) -> list[int]:
        count = self._model.choices
        order = self._rng.permutation(count)
        if mask is None or not self._actions.enumerated:
            return order.tolist()
        self._model.forbidden[state * count : (state + 1) * count] = ~mask
        return order[mask[order]].tolist()


class Planner:
    """One table serves every objective, so that each search adds to what the others learned."""

    def __init__(self, race: SpaceRace) -> None:
        self._race, self._player = race, race.player
        self.model = TabularModel(len(race.player.actions.palette))
        self._explorer = ExplorationPolicy(race.player, self.model)
        self._round = 0

    @property
    def applies(self) -> bool:
        return self._player.observations.granular and not self.model.full

    @property
    def exhaustive(self) -> bool:
        """Whether the table covers the problem: every action, in nearly every state met."""
        return self.applies and self._player.actions.enumerated and self.model.closed

    def search(self, objective: Objective) -> Iterator[None]:
        plan = None
        while self.applies:
            self.gather(max(SMALLEST_ROUND, self.model.steps // 8), plan)
            self._round += 1
            own_discount = self._player.gamma < 1 and not objective.for_goal
            discount = self._player.gamma if own_discount else DISCOUNTS[self._round % 3]
            plans = [self._plan(blend, discount) for blend in objective.blends()]
            offers = [self._offer(each) for each in plans]
            plan = max(zip(offers, plans, strict=True), key=lambda p: objective.of(p[0]))[1]
            yield

    def optimum(self, resampled: bool = False) -> SpaceCandidate:
        """The best plan for the reward; `resampled` redraws the table within its uncertainty."""
        resample = self._player.rng if resampled else None
        return self._offer(self._plan((1.0, 0.0), min(self._player.gamma, 0.999), resample))

    def gather(self, steps: int, plan: np.ndarray | None = None) -> None:
        """Add to the table: mostly by seeking what is least known, and partly around a plan."""
        model, explorer, player = self.model, self._explorer, self._player
        curious = model.plan(
            1 / (model.visits + 1) ** 0.5,
            CURIOUS_DISCOUNT,
            CURIOUS_SWEEPS,
            untried=1 / (1 - CURIOUS_DISCOUNT),
        )
        guides = [(curious.tolist(), 0.3), (curious.tolist(), 0.05)]
        if plan is not None:
            guides.append((plan.tolist(), 0.2))
        until = player.budget.spent + steps
        while player.budget.spent < until and not model.full:
            explorer.plan, explorer.noise = guides[player.episodes % len(guides)]
            trajectory = Trajectory(with_goals=player.has_goal and player.env.goal_is_cheap)
            rollout = player.play(explorer, self._race.new_seed(), trajectory)
            if rollout is not None:
                last = ENDED if rollout.terminated else model.number(trajectory.keys[-1])
                states = [*explorer.states, last]
                model.record(
                    states, explorer.choices, trajectory.rewards, trajectory.goals, rollout.goal
                )

    def _plan(
        self,
        blend: tuple[float, float],
        discount: float,
        resample: np.random.Generator | None = None,
    ) -> np.ndarray:
        model, (for_reward, for_goal) = self.model, blend
        payoffs = for_reward * model.rewards(resample)
        if for_goal and model.steps:
            payoffs = payoffs + for_goal * model.gains()
        # Ties fall differently each time, so that equally good plans all get their turn.
        payoffs = payoffs * (1 + 1e-9 * self._player.rng.standard_normal(payoffs.size))
        return model.plan(payoffs, discount, max(self._player.longest, 2), resample=resample)

    def _offer(self, plan: np.ndarray) -> SpaceCandidate:
        actions, choices = self._player.actions, plan.tolist()
        table = {
            key: actions.palette[choices[state]]
            for key, state in self.model.states.items()
            if choices[state] >= 0
        }
        policy = TablePolicy(
            actions, table, RandomPolicy(actions, self._player.rng), "a planned policy"
        )
        policy.fingerprint = plan.tobytes()
        return self._race.offer(policy, METHOD)
