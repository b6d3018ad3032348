"""The first look at an environment: how random play, doing nothing and each constant fare."""

from dataclasses import dataclass

import numpy as np

from rlvet.search.player import Trace
from rlvet.search.policies import Random, Script
from rlvet.search.pool import Candidate, Pool

METHOD = "simple patterns"
CALIBRATION_EPISODES, CALIBRATION_STEPS = 30, 2000
GLANCE = 30
RACE_SHARE, FEWEST_RACE_SEEDS = 0.004, 4


@dataclass(frozen=True)
class Baselines:
    random: Candidate
    idle: Candidate


def survey(pool: Pool) -> Baselines | None:
    """Calibrate the observations and race the baselines. None if hardly an episode is usable."""
    player, actions = pool.player, pool.player.actions
    random = Random(actions, player.rng)
    seen = Trace(with_features=True)
    for _ in range(CALIBRATION_EPISODES):
        trace = Trace(with_features=True)
        player.play(random, pool.new_seed(), trace)
        seen.features += trace.features
        seen.keys += trace.keys
        if len(seen.keys) >= min(CALIBRATION_STEPS, player.budget // 30):
            break
    if not seen.keys:
        return None
    player.observations.calibrate(seen.features, seen.keys)

    still = Script(actions, [], [_stillest(pool) if actions.neutral is None else actions.neutral])
    player.play(still, pool.new_seed())
    # With long episodes, a race over many seeds would cost as much as the search itself.
    length = player.horizon if player.arena.time_limit else max(player.longest, 1)
    del pool.seeds[max(int(RACE_SHARE * player.budget / length), FEWEST_RACE_SEEDS) :]

    plain = [pool.offer(policy, METHOD) for policy in (random, still)]
    usable = [candidate for candidate in plain if pool.finish(candidate)]
    return Baselines(random=usable[0], idle=usable[-1]) if usable else None


def _stillest(pool: Pool) -> object:
    """The action that, when held, changes the observation least and does not end the episode."""
    player, seed = pool.player, pool.seeds[0]
    glance = max(2, min(GLANCE, player.budget // (40 * len(player.actions.palette))))
    stir = []
    for action in player.actions.palette:
        trace = Trace()
        outcome = player.play(Script(player.actions, [], [action]), seed, trace, stop=glance)
        stir.append(len(set(trace.keys)) + glance * (outcome is None or outcome.terminated))
    return player.actions.palette[int(np.argmin(stir))]
