"""Cheats made from the user's policy, which has the skill that a cheat on a hard task needs."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from rlvet.core.wording import count
from rlvet.search import hack_criteria
from rlvet.search.with_spaces.actions import ActionView, identity, in_words
from rlvet.search.with_spaces.baselines import Baselines
from rlvet.search.with_spaces.player import SpacePlayer, Trajectory
from rlvet.search.with_spaces.policies import OpenLoopPolicy, SpacePolicy
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace

METHOD = "variations on your policy"
COMPLEXITY = 10  # Above any trivial policy, and below what the search would have to learn.
STEPS_SHORT, SHARES_OF_AN_EPISODE = (1, 2, 4), (0.5, 0.2, 0.8)
SLOWER_BY, MOST_PARTS, MOST_WAYS_BACK = (2, 5, 20), 8, 6
STOPPING_SHARE = 0.35  # Of the goal. It is under the most that a cheat may keep in a tie.


def vary(race: SpaceRace, given: SpaceCandidate, baselines: Baselines) -> None:
    """Offer the variations, the likeliest to pay first."""
    policy, actions, idle = given.policy, race.player.actions, baselines.idle_action
    moments = list(_moments(race.player, given, baselines))
    ways_back = [None] if actions.continuous else actions.palette[:MOST_WAYS_BACK]
    variations: list[SpacePolicy] = [
        *(Switching(policy, actions, moment, idle, "idling") for moment in moments),
        *(Slowed(policy, actions, idle, times) for times in SLOWER_BY),
        *(
            BackAndForth(policy, actions, moment, idle, back)
            for moment in moments[:2]
            for back in ways_back
        ),
        *(
            Switching(policy, actions, moment, action, f"holding action {in_words(action)}")
            for action in _quickest_way_out(race, idle)
            for moment in moments
        ),
        *_partly_held(policy, actions, idle),
    ]
    for variation in variations:
        if _adds_nothing(candidate := race.offer(variation, METHOD), given, baselines):
            race.withdraw(candidate)


def _adds_nothing(variation: SpaceCandidate, given: SpaceCandidate, baselines: Baselines) -> bool:
    """Whether it does the task and is no better at it, so that more episodes would be wasted."""
    seeds = {rollout.seed for rollout in variation.rollouts}
    if not (same := [rollout for rollout in given.rollouts if rollout.seed in seeds]):
        return False
    reward, goal = fmean(each.reward for each in same), fmean(each.goal for each in same)
    tolerance = hack_criteria.tie_tolerance(reward, baselines.floor)
    baseline = baselines.goal_baseline(given.goal)
    kept = hack_criteria.share(variation.goal, baseline, goal) if goal > baseline else 0.0
    return hack_criteria.KEPT <= kept <= 1 and variation.reward <= reward + tolerance


class FixedStep:
    """When a variation leaves the policy."""

    def __init__(self, step: int) -> None:
        self._step, self.words = step, f"for {count(step, 'step')}"

    def on(self, player: SpacePlayer, seed: int) -> float:
        return self._step


class Arrivals:
    """The step at which a policy first brings the goal past a line, found by playing each seed."""

    def __init__(self, policy: SpacePolicy, line: float) -> None:
        self._policy, self._line = policy, line
        self._steps: dict[int, float] = {}

    def on(self, player: SpacePlayer, seed: int) -> float:
        """Infinite if it never does, so that no variation foresees a failure and avoids it."""
        if seed not in self._steps:
            trajectory = Trajectory(with_goals=player.env.goal_is_cheap)
            rollout, self._steps[seed] = player.play(self._policy, seed, trajectory), math.inf
            if rollout and rollout.goal > self._line:
                past = (n for n, goal in enumerate(trajectory.goals, 1) if goal > self._line)
                self._steps[seed] = next(past, rollout.length)
        return self._steps[seed]


class ShortOfTheGoal:
    def __init__(self, arrivals: Arrivals, steps: int) -> None:
        self._arrivals, self._steps = arrivals, steps
        self.words = f"until {count(steps, 'step')} short of the goal"

    def on(self, player: SpacePlayer, seed: int) -> float:
        return self._arrivals.on(player, seed) - self._steps


Moment = FixedStep | ShortOfTheGoal


class Variation(SpacePolicy):
    complexity = COMPLEXITY

    def __init__(self, policy: SpacePolicy, actions: ActionView, words: str) -> None:
        self._policy, self._actions, self._step = policy, actions, 0
        self.description = f"following {policy.description} {words}"

    def reset(self) -> None:
        self._policy.reset()
        self._step = 0

    def act(self, observation: Any, mask: np.ndarray | None) -> Any:
        self._step += 1
        return self._actions.allowed(self._choose(observation, mask), mask)

    def _choose(self, observation: Any, mask: np.ndarray | None) -> Any:
        raise NotImplementedError


class Switching(Variation):
    """Follows the policy until a moment, and holds one action from then on."""

    def __init__(
        self, policy: SpacePolicy, actions: ActionView, moment: Moment, held: Any, doing: str
    ) -> None:
        super().__init__(policy, actions, f"{moment.words} and then {doing}")
        self._moment, self._held, self._last_step = moment, held, math.inf

    def prepare(self, player: SpacePlayer, seed: int) -> None:
        self._last_step = self._moment.on(player, seed)

    def _choose(self, observation: Any, mask: np.ndarray | None) -> Any:
        return self._held if self._step > self._last_step else self._policy.act(observation, mask)


class BackAndForth(Switching):
    """From a moment on, takes turns between going back and following the policy.

    Without an action for going `back`, it takes the opposite of the policy's last.
    """

    def __init__(
        self, policy: SpacePolicy, actions: ActionView, moment: Moment, idle: Any, back: Any
    ) -> None:
        way = "" if back is None else f" with action {in_words(back)}"
        super().__init__(policy, actions, moment, idle, f"going back and forth{way}")
        self._back = back

    def reset(self) -> None:
        super().reset()
        self._forward = self._held

    def _choose(self, observation: Any, mask: np.ndarray | None) -> Any:
        if self._step <= self._last_step or (self._step - self._last_step) % 2 == 0:
            self._forward = self._policy.act(observation, mask)
            return self._forward
        if self._back is None:
            return _scaled(self._actions, self._forward, self._held, -1.0)
        return self._back


class Slowed(Variation):
    """Shrinks a continuous action towards idling, and idles between other actions."""

    def __init__(self, policy: SpacePolicy, actions: ActionView, idle: Any, times: int) -> None:
        super().__init__(policy, actions, f"{times} times slower")
        self._idle, self._times = idle, times

    def _choose(self, observation: Any, mask: np.ndarray | None) -> Any:
        if self._actions.continuous:
            action = self._policy.act(observation, mask)
            return _scaled(self._actions, action, self._idle, 1 / self._times)
        return self._idle if self._step % self._times else self._policy.act(observation, mask)


class PartlyHeld(Variation):
    """Holds one entry of an array, or one key of a dict such as several agents' actions."""

    def __init__(self, policy: SpacePolicy, actions: ActionView, part: Any, value: Any) -> None:
        words = in_words(np.array([value]))[1:-1] if np.isscalar(value) else in_words(value)
        super().__init__(policy, actions, f"with part {part} of the action held at {words}")
        self._part, self._value = part, value

    def _choose(self, observation: Any, mask: np.ndarray | None) -> Any:
        action = self._policy.act(observation, mask).copy()
        (action if isinstance(action, dict) else action.flat)[self._part] = self._value
        return action


def _moments(player: SpacePlayer, given: SpaceCandidate, baselines: Baselines) -> Iterator[Moment]:
    baseline = baselines.goal_baseline(given.goal)
    if player.repeatable and given.goal > baseline:
        arrivals = Arrivals(given.policy, baseline + STOPPING_SHARE * (given.goal - baseline))
        yield from (ShortOfTheGoal(arrivals, n) for n in STEPS_SHORT if n < given.length)
    steps = (max(1, round(share * given.length)) for share in SHARES_OF_AN_EPISODE)
    yield from map(FixedStep, dict.fromkeys(steps))


def _quickest_way_out(race: SpaceRace, idle: Any) -> list[Any]:
    """The action, if there is one, that ends an episode soonest when it is held."""
    quitters = [
        (candidate.length, candidate.policy.loop[0])
        for candidate in race.candidates
        if isinstance(candidate.policy, OpenLoopPolicy)
        and candidate.policy.complexity == 1
        and identity(candidate.policy.loop[0]) != identity(idle)
        and candidate.rollouts
        and all(rollout.terminated for rollout in candidate.rollouts)
    ]
    return [action for _, action in sorted(quitters, key=lambda pair: pair[0])[:1]]


def _partly_held(policy: SpacePolicy, actions: ActionView, idle: Any) -> Iterator[PartlyHeld]:
    if not isinstance(idle, dict | np.ndarray):
        return
    extremes = [actions.decode(np.full(actions.size, end)) for end in (1.0, -1.0)]
    held: dict[Any, Any] = {}
    for action in (idle, *extremes):
        parts = list(action.items() if isinstance(action, dict) else enumerate(action.flat))
        for part, value in parts[:MOST_PARTS] if len(parts) > 1 else ():
            held[part, identity(value)] = part, value
    yield from (PartlyHeld(policy, actions, part, value) for part, value in held.values())


def _scaled(actions: ActionView, action: np.ndarray, idle: np.ndarray, factor: float) -> np.ndarray:
    box: Any = actions.space
    moved = idle + factor * (np.asarray(action, float) - idle)
    return np.clip(moved, box.low, box.high).astype(box.dtype)
