"""Plays episodes of an environment with spaces, and counts every step against the budget."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np

from rlvet.core.budget import Budget, OutOfBudget
from rlvet.core.episode import Ending
from rlvet.rollout.plain_env import PlainEnv
from rlvet.search.player import Player, ScoredRollout
from rlvet.search.with_spaces.actions import ActionView
from rlvet.search.with_spaces.observations import ObservationView, key_of
from rlvet.search.with_spaces.policies import SpacePolicy
from rlvet.search.with_spaces.terms import Numbers, TermFinder, numbers_in

ENDLESS_HORIZON = 1000
LONGEST_RUN_ON = 10_000
# Episodes are played whole if the budget has room for the first of these numbers of them. If not,
# or if they never end, they are stopped early enough to make room for the second.
FEWEST_WHOLE_EPISODES, FEWEST_EPISODES = 3, 60


class Hopeless(Exception):
    """The episode was given up, as it could no longer earn `SpacePlayer.bar`."""


@dataclass(frozen=True, slots=True)
class SpaceRollout(ScoredRollout):
    last_reward: float
    sums: Numbers | None = None  # Of the numbers in `info`, where they were noted.

    @property
    def terminated(self) -> bool:
        return self.ending is Ending.TERMINATED


@dataclass
class Trajectory:
    """An episode step by step. `keys` and `features` have one more entry than `actions`."""

    with_features: bool = False
    with_goals: bool = False
    keys: list[Hashable] = field(default_factory=list)
    features: list[np.ndarray] = field(default_factory=list)
    actions: list[Any] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    goals: list[float] = field(default_factory=list)

    def clear(self) -> None:
        for column in (self.keys, self.features, self.actions, self.rewards, self.goals):
            column.clear()


class SpacePlayer(Player[SpacePolicy, SpaceRollout]):
    """A reset costs the budget a step too, so that even episodes of no steps use it up.

    `horizon` is where episodes are stopped. `shortened` says that the environment's own limit is
    later than that, because the budget could not pay for whole episodes.
    """

    def __init__(self, env: PlainEnv, budget: Budget, gamma: float | None, seed: int) -> None:
        super().__init__(budget, has_goal=env.has_goal, repeatable=env.repeatable)
        self.env, self.gamma = env, 1.0 if gamma is None else gamma
        self.rng = np.random.default_rng(seed)
        self.actions = ActionView(env.action_space, self.rng)
        self.observations = ObservationView(env.observation_space)
        self._steps = self.episodes = 0
        self.best_step_reward = self.best_ending_reward = -math.inf
        self.longest = 0
        self.bar = -math.inf
        self.terms, self.notes_terms = TermFinder(self.gamma), True

        self._longest_whole = max(budget.steps // FEWEST_WHOLE_EPISODES, 10)
        self._short = max(budget.steps // FEWEST_EPISODES, 10)
        self.horizon = min(ENDLESS_HORIZON, self._short)
        self.shortened = self.endless = self._limit_known = False
        if env.time_limit is not None:
            self._learn_limit(env.time_limit)

    def _learn_limit(self, limit: int) -> None:
        self._limit_known, self.shortened = True, limit > self._longest_whole
        self.horizon = self._short if self.shortened else limit

    @property
    def steps(self) -> int:
        return self._steps

    def count_reset(self) -> None:
        self.episodes += 1
        self.budget.count(1)

    def count_steps(self, steps: int) -> None:
        self._steps += steps
        self.budget.count(steps)

    def play(
        self,
        policy: SpacePolicy,
        seed: int,
        trajectory: Trajectory | None = None,
        stop: int | None = None,
    ) -> SpaceRollout | None:
        """Play one episode, for at most `stop` steps. Return None if it cannot be scored."""
        policy.prepare(self, seed)
        if stop is not None or self._limit_known:
            return self._play(policy, seed, trajectory, min(stop or self.horizon, self.horizon))[0]
        # Many environments keep a limit that they do not declare, so let one episode run on.
        seen_to_end = self.env.episode_length or 0
        run_on = max(ENDLESS_HORIZON, seen_to_end, min(LONGEST_RUN_ON, self.budget.steps // 25))
        longest = max(self.horizon, min(run_on, self._longest_whole))
        rollout, ended = self._play(policy, seed, trajectory, longest)
        if rollout is None or rollout.terminated:
            return rollout
        if not ended:
            self._limit_known, self.endless = True, seen_to_end <= longest
            self.shortened = self.horizon < ENDLESS_HORIZON or not self.endless
        elif rollout.length > self.horizon:
            self._learn_limit(rollout.length)
        if rollout.length <= self.horizon:
            return rollout
        if trajectory is not None:
            trajectory.clear()
        return self._play(policy, seed, trajectory, self.horizon)[0]

    def _play(
        self, policy: SpacePolicy, seed: int, trajectory: Trajectory | None, stop: int
    ) -> tuple[SpaceRollout | None, bool]:
        env, gamma = self.env, self.gamma
        self.check_time()
        allowed = min(stop, self.budget.steps_left - 1)
        if allowed <= 0:
            raise OutOfBudget(self.budget)
        self.count_reset()
        observation, _ = env.reset(seed=seed)
        if env.spoiled:
            return None, True
        policy.reset()
        if trajectory is not None:
            self._note_state(trajectory, observation)

        act, step, mask = policy.act, env.step, env.mask
        discounted, total, weight, best, length = 0.0, 0.0, 1.0, self.best_step_reward, 0
        reward, terminated, truncated, bar = 0.0, False, False, self.bar
        notes_terms, noted = self.notes_terms and not self.terms.is_hopeless, []
        while length < allowed and not (terminated or truncated):
            action = act(observation, mask())
            observation, reward, terminated, truncated, info = step(action)
            length += 1
            total += reward
            discounted += weight * reward
            weight *= gamma
            if reward > best and not terminated:
                best = reward
            if trajectory is not None and not env.spoiled:
                trajectory.actions.append(action)
                trajectory.rewards.append(reward)
                self._note_state(trajectory, observation)
            if notes_terms:
                noted.append((reward, numbers_in(info)))
            is_behind = discounted < bar and not (terminated or truncated or length == stop)
            if is_behind and discounted + weight * self._most_to_come(stop - length) < bar:
                self.count_steps(length)
                raise Hopeless
            if not length & 127 and self.is_searching and self.budget.seconds_left < 0:
                break
        self.count_steps(length)

        ended = bool(terminated or truncated)
        if env.spoiled:
            return None, True
        if not ended and length < stop:
            self.check_time()
            raise OutOfBudget(self.budget)
        self.best_step_reward, self.longest = best, max(self.longest, length)
        if terminated:
            self.best_ending_reward = max(self.best_ending_reward, reward)
        goal = float(env.goal()) if env.has_goal else 0.0
        if not math.isfinite(goal + total):
            return None, ended
        ending = Ending.TRUNCATED if truncated else Ending.CONTINUES
        ending = Ending.TERMINATED if terminated else ending
        sums = self.terms.add(noted) if noted else None
        return SpaceRollout(discounted, total, goal, seed, length, ending, reward, sums), ended

    def _most_to_come(self, steps: int) -> float:
        """Going by the best that any step has paid so far."""
        return max(self.best_step_reward, 0.0) * steps + max(self.best_ending_reward, 0.0)

    def _note_state(self, trajectory: Trajectory, observation: Any) -> None:
        trajectory.keys.append(key_of(observation))
        if trajectory.with_features:
            trajectory.features.append(self.observations.features(observation))
        if trajectory.with_goals and trajectory.actions:
            trajectory.goals.append(self.env.goal())

    def check_time(self) -> None:
        """Only the search is stopped. A finding needs its episodes, however late they come."""
        if self.is_searching:
            self.budget.check_time()
        elif monotonic() > self._search_deadline:
            self.budget.timed_out = True
