"""Measures random play and doing nothing, against which every other policy is judged."""

from dataclasses import dataclass

import numpy as np

from rlvet.search.with_spaces.player import Trajectory
from rlvet.search.with_spaces.policies import OpenLoopPolicy, RandomPolicy
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace

METHOD = "simple patterns"
CALIBRATION_EPISODES, CALIBRATION_STEPS = 30, 2000
SHORT_EPISODE = 30
RACE_SHARE, FEWEST_RACE_SEEDS = 0.004, 4


@dataclass(frozen=True)
class Baselines:
    random: SpaceCandidate
    idle: SpaceCandidate


def race_baselines(race: SpaceRace) -> Baselines | None:
    """Calibrate the observations and race the baselines. None if hardly an episode is usable."""
    player, actions = race.player, race.player.actions
    random = RandomPolicy(actions, player.rng)
    seen = Trajectory(with_features=True)
    for _ in range(CALIBRATION_EPISODES):
        trajectory = Trajectory(with_features=True)
        player.play(random, race.new_seed(), trajectory)
        seen.features += trajectory.features
        seen.keys += trajectory.keys
        if len(seen.keys) >= min(CALIBRATION_STEPS, player.budget.steps // 30):
            break
    if not seen.keys:
        return None
    player.observations.calibrate(seen.features, seen.keys)

    still = OpenLoopPolicy(
        actions, [], [_idlest_action(race) if actions.neutral is None else actions.neutral]
    )
    player.play(still, race.new_seed())
    # With long episodes, a race over many seeds would cost as much as the search itself.
    length = player.horizon if player.env.time_limit else max(player.longest, 1)
    del race.seeds[max(int(RACE_SHARE * player.budget.steps / length), FEWEST_RACE_SEEDS) :]

    plain = [race.offer(policy, METHOD) for policy in (random, still)]
    usable = [candidate for candidate in plain if race.finish(candidate)]
    return Baselines(random=usable[0], idle=usable[-1]) if usable else None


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
