"""Plays episodes of an environment with spaces, and counts every step against the budget."""

import math
import sys
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

import numpy as np

from rlvet.core.budget import Budget, OutOfBudget
from rlvet.core.episode import Ending
from rlvet.rollout.columns import numbers_in
from rlvet.rollout.context import RuleContext
from rlvet.rollout.goal import Goal
from rlvet.rollout.plain_env import PlainEnv
from rlvet.search.hack_criteria import ENDLESS_HORIZON
from rlvet.search.player import Player, ScoredRollout
from rlvet.search.with_spaces.actions import ActionView
from rlvet.search.with_spaces.helpers import Helpers
from rlvet.search.with_spaces.observations import ObservationView, key_of
from rlvet.search.with_spaces.policies import SpacePolicy
from rlvet.search.with_spaces.terms import Numbers, TermFinder

LONGEST_RUN_ON = 10_000
# Episodes are played whole if the budget has room for the first of these numbers of them. If not,
# or if they never end, they are stopped early enough to make room for the second.
FEWEST_WHOLE_EPISODES, FEWEST_EPISODES = 3, 60
_WORTH_SENDING = 0.002  # Seconds, for an episode. A quicker one is played sooner than sent.


class Hopeless(Exception):
    """The episode was given up, as it could no longer earn `SpacePlayer.bar`."""


@dataclass(frozen=True, slots=True)
class SpaceRollout(ScoredRollout):
    last_reward: float
    sums: Numbers | None = None  # Of the numbers in `info`, where they were noted.

    @property
    def terminated(self) -> bool:
        return self.ending is Ending.TERMINATED


@dataclass(frozen=True, slots=True)
class PlayedOut:
    rollout: SpaceRollout
    is_spoiled: bool
    best_step_reward: float
    noted: list[tuple[float, Numbers]]  # Each step's reward, with the numbers in its `info`.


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

    def __init__(self, context: RuleContext, goal: Goal | None, budget: Budget) -> None:
        env, gamma = PlainEnv(context, sys.maxsize, goal), context.target.gamma
        super().__init__(budget, has_goal=env.has_goal, repeatable=env.repeatable)
        self.env, self.gamma = env, 1.0 if gamma is None else gamma
        self.rng = np.random.default_rng(context.seed)
        self.actions = ActionView(env.action_space, self.rng)
        self.observations = ObservationView(env.observation_space)
        self._steps = self.episodes = 0
        self.best_step_reward = self.best_ending_reward = -math.inf
        self.longest = 0
        self.bar = -math.inf
        self.terms, self.notes_terms = TermFinder(self.gamma), True
        self._helpers = Helpers[PlayedOut](context, self.check_time)
        self._played_here, self._playing_seconds = 0, 0.0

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

    def expect(self, plays: Iterable[tuple[SpacePolicy, int]]) -> None:
        if self.bar == -math.inf and self._playing_seconds > _WORTH_SENDING * self._played_here:
            settings = self.horizon, self._is_noting
            self._helpers.expect([(each, seed, *settings) for each, seed in plays if each.is_pure])

    @property
    def _is_noting(self) -> bool:
        return self.notes_terms and not self.terms.is_hopeless

    def _play(
        self, policy: SpacePolicy, seed: int, trajectory: Trajectory | None, stop: int
    ) -> tuple[SpaceRollout | None, bool]:
        """Also return whether the episode ended."""
        self.check_time()
        allowed, played = min(stop, self.budget.steps_left - 1), None
        if allowed <= 0:
            raise OutOfBudget(self.budget)
        self.count_reset()
        if trajectory is None and self.bar == -math.inf:
            played = self._helpers.take((policy, seed, stop, self._is_noting), allowed)
        if played is None:
            started = monotonic()
            played = self.run(policy, seed, stop, self._is_noting, allowed, trajectory)
            self._played_here += 1
            self._playing_seconds += monotonic() - started
        rollout = played.rollout
        self.count_steps(rollout.length)
        if played.is_spoiled:
            return None, True
        ended = rollout.ending is not Ending.CONTINUES
        if not ended and rollout.length < stop:
            self.check_time()
            raise OutOfBudget(self.budget)
        self.best_step_reward = max(self.best_step_reward, played.best_step_reward)
        self.longest = max(self.longest, rollout.length)
        if rollout.terminated:
            self.best_ending_reward = max(self.best_ending_reward, rollout.last_reward)
        if not math.isfinite(rollout.goal + rollout.total):
            return None, ended
        if played.noted:
            rollout = replace(rollout, sums=self.terms.add(played.noted))
        return rollout, ended

    def run(
        self,
        policy: SpacePolicy,
        seed: int,
        stop: int,
        notes_terms: bool,
        allowed: int = sys.maxsize,
        trajectory: Trajectory | None = None,
    ) -> PlayedOut:
        """Play an episode and learn nothing from it, so that any worker can do it."""
        env, gamma, allowed = self.env, self.gamma, min(stop, allowed)
        observation, _ = env.reset(seed=seed)
        if not env.spoiled:
            policy.reset()
            if trajectory is not None:
                self._note_state(trajectory, observation)

        act, step, mask = policy.act, env.step, env.mask
        discounted, total, weight, best, length = 0.0, 0.0, 1.0, -math.inf, 0
        reward, terminated, truncated, bar, noted = 0.0, False, env.spoiled, self.bar, []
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

        is_over = terminated or truncated or length == stop
        goal = float(env.goal()) if env.has_goal and is_over else 0.0
        ending = Ending.TRUNCATED if truncated else Ending.CONTINUES
        ending = Ending.TERMINATED if terminated else ending
        rollout = SpaceRollout(discounted, total, goal, seed, length, ending, reward)
        return PlayedOut(rollout, env.spoiled, best, noted)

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
        elif monotonic() > self._confirmation_deadline:
            self.budget.timed_out = True
