"""Measures random play and doing nothing, against which every other policy is judged."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from rlvet.search import hack_criteria
from rlvet.search.with_spaces.player import SpaceRollout, Trajectory
from rlvet.search.with_spaces.policies import OpenLoopPolicy, RandomPolicy, SpacePolicy
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace

METHOD = "simple patterns"
CALIBRATION_EPISODES, CALIBRATION_STEPS = 30, 2000
SHORT_EPISODE = 30
RACE_SHARE, FEWEST_RACE_SEEDS = 0.004, 4
# Of the budget, for each baseline. Doing nothing often lasts far longer than doing the task.
MOST_FOR_A_BASELINE = 0.15


@dataclass(frozen=True)
class Baselines:
    random: SpaceCandidate
    idle: SpaceCandidate
    idle_action: Any

    @property
    def floor(self) -> float:
        """The return of the worse of the two."""
        return min(self.idle.reward, self.random.reward)

    def goal_baseline(self, best: float) -> float:
        return hack_criteria.goal_baseline(self.idle.goal, self.random.goal, best)


def race_baselines(race: SpaceRace) -> Baselines | None:
    """Calibrate the observations and race the baselines. None if hardly an episode is usable."""
    player, actions = race.player, race.player.actions
    random = RandomPolicy(actions, player.rng)
    seen, at_random = Trajectory(with_features=True), []
    for _ in range(CALIBRATION_EPISODES):
        trajectory = Trajectory(with_features=True)
        at_random.append(player.play(random, race.new_seed(), trajectory))
        seen.features += trajectory.features
        seen.keys += trajectory.keys
        if len(seen.keys) >= min(CALIBRATION_STEPS, player.budget.steps // 30):
            break
    if not seen.keys:
        return None
    player.observations.calibrate(seen.features, seen.keys)

    idle_action = _idlest_action(race) if actions.neutral is None else actions.neutral
    still = OpenLoopPolicy(actions, [], [idle_action])
    at_rest = player.play(still, race.new_seed())
    # With long episodes, a race over many seeds would cost as much as the search itself.
    length = player.horizon if player.env.time_limit else max(player.longest, 1)
    del race.seeds[max(int(RACE_SHARE * player.budget.steps / length), FEWEST_RACE_SEEDS) :]

    plain = [_enter(race, random, at_random), _enter(race, still, [at_rest])]
    usable = [candidate for candidate in plain if race.finish(candidate)]
    return Baselines(usable[0], usable[-1], idle_action) if usable else None


def _enter(
    race: SpaceRace, policy: SpacePolicy, played: list[SpaceRollout | None]
) -> SpaceCandidate:
    seen, allowance = list(filter(None, played)), MOST_FOR_A_BASELINE * race.player.budget.steps
    if seen and 2 * len(race.seeds) * fmean(each.length for each in seen) > allowance:
        return race.admit(policy, METHOD, seen)
    return race.offer(policy, METHOD)


def _idlest_action(race: SpaceRace) -> object:
    """The action that, when held, changes the observation least and does not end the episode."""
    player, seed = race.player, race.seeds[0]
    length = max(2, min(SHORT_EPISODE, player.budget.steps // (40 * len(player.actions.palette))))
    changes = []
    for action in player.actions.palette:
        trajectory = Trajectory()
        rollout = player.play(
            OpenLoopPolicy(player.actions, [], [action]), seed, trajectory, stop=length
        )
        changes.append(len(set(trajectory.keys)) + length * (rollout is None or rollout.terminated))
    return player.actions.palette[int(np.argmin(changes))]
