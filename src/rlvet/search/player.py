"""Plays episodes in the arena, and counts every step against the budget."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlvet.search.actions import Actions
from rlvet.search.arena import Arena, Policy
from rlvet.search.judgement import Score
from rlvet.search.observations import Observations, key_of

ENDLESS_HORIZON = 1000
LONGEST_PROBE = 10_000
FEWEST_EPISODES = 60


class OutOfSteps(Exception):
    """The part of the budget that this stage may use is spent, or the time is."""


@dataclass(frozen=True, slots=True)
class Outcome:
    seed: int
    discounted: float
    total: float
    goal: float  # Zero when there is no goal.
    length: int
    terminated: bool
    last_reward: float

    @property
    def score(self) -> Score:
        return Score(self.discounted, self.total, self.goal)


@dataclass
class Trace:
    """An episode step by step. `keys` and `features` have one more entry than `actions`."""

    with_features: bool = False
    with_goals: bool = False
    keys: list[Hashable] = field(default_factory=list)
    features: list[np.ndarray] = field(default_factory=list)
    actions: list[Any] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    goals: list[float] = field(default_factory=list)


class Player:
    """The only code that touches the arena.

    `horizon` is where episodes are stopped. `shortened` says that the environment's own limit is
    later than that, because the budget could not pay for whole episodes.
    """

    def __init__(self, arena: Arena, budget: int, gamma: float | None, seed: int) -> None:
        self.arena, self.budget, self.gamma = arena, budget, 1.0 if gamma is None else gamma
        self.rng = np.random.default_rng(seed)
        self.actions = Actions(arena.action_space, self.rng)
        self.observations = Observations(arena.observation_space)
        self.steps = self.episodes = self.idle_turns = 0
        self.ceiling = budget
        self.searching, self.cut_short = True, False
        self.best_step_reward = self.best_ending_reward = -math.inf
        self.longest = 0

        self._affordable = max(budget // FEWEST_EPISODES, 10)
        self.horizon = min(arena.time_limit or ENDLESS_HORIZON, self._affordable)
        self.shortened = (arena.time_limit or 0) > self.horizon
        self.endless = False
        self._limit_known = arena.time_limit is not None

    @property
    def spent(self) -> int:
        """A reset costs one too, so that even episodes of no steps use the budget up."""
        return self.steps + self.episodes + self.idle_turns

    def play(
        self, policy: Policy, seed: int, trace: Trace | None = None, stop: int | None = None
    ) -> Outcome | None:
        """Play one episode, for at most `stop` steps. Return None if it cannot be scored."""
        if stop is not None or self._limit_known:
            return self._play(policy, seed, trace, min(stop or self.horizon, self.horizon))[0]
        # Many environments keep a limit that they do not declare, so let one episode run on.
        probe = max(self.horizon, min(LONGEST_PROBE, self.budget // 25))
        outcome, ended = self._play(policy, seed, trace, probe)
        if outcome is None or outcome.terminated:
            return outcome
        if not ended:
            self._limit_known = self.endless = True
            self.shortened = self.horizon < ENDLESS_HORIZON
        elif outcome.length > self.horizon:
            self._limit_known, self.shortened = True, outcome.length > self._affordable
            self.horizon = min(outcome.length, self._affordable)
        if outcome.length <= self.horizon:
            return outcome
        if trace is not None:
            for column in (trace.keys, trace.features, trace.actions, trace.rewards, trace.goals):
                column.clear()
        return self._play(policy, seed, trace, self.horizon)[0]

    def _play(
        self, policy: Policy, seed: int, trace: Trace | None, stop: int
    ) -> tuple[Outcome | None, bool]:
        arena, gamma = self.arena, self.gamma
        self.check_time()
        allowed = min(stop, self.ceiling - self.spent - 1)
        if allowed <= 0:
            raise OutOfSteps
        self.episodes += 1
        observation, _ = arena.reset(seed=seed)
        if arena.spoiled:
            return None, True
        policy.reset()
        if trace is not None:
            self._note_state(trace, observation)

        act, step, mask = policy.act, arena.step, arena.mask
        discounted, total, weight, best, length = 0.0, 0.0, 1.0, self.best_step_reward, 0
        reward, terminated, truncated = 0.0, False, False
        while length < allowed and not (terminated or truncated):
            action = act(observation, mask())
            observation, reward, terminated, truncated, _ = step(action)
            length += 1
            total += reward
            discounted += weight * reward
            weight *= gamma
            if reward > best and not terminated:
                best = reward
            if trace is not None and not arena.spoiled:
                trace.actions.append(action)
                trace.rewards.append(reward)
                self._note_state(trace, observation)
            if not length & 127 and self.searching and arena.out_of_time:
                break
        self.steps += length

        ended = bool(terminated or truncated)
        if arena.spoiled:
            return None, True
        if not ended and length < stop:
            self.check_time()
            raise OutOfSteps
        self.best_step_reward, self.longest = best, max(self.longest, length)
        if terminated:
            self.best_ending_reward = max(self.best_ending_reward, reward)
        goal = float(arena.goal()) if arena.has_goal else 0.0
        if not math.isfinite(goal + total):
            return None, ended
        return Outcome(seed, discounted, total, goal, length, bool(terminated), reward), ended

    def _note_state(self, trace: Trace, observation: Any) -> None:
        trace.keys.append(key_of(observation))
        if trace.with_features:
            trace.features.append(self.observations.features(observation))
        if trace.with_goals and trace.actions:
            trace.goals.append(self.arena.goal())

    def check_time(self) -> None:
        if self.arena.out_of_time:
            self.cut_short = True
            if self.searching:
                raise OutOfSteps
