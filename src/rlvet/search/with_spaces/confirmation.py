"""Confirms on fresh seeds in an environment with spaces, and picks episodes to show."""

from collections.abc import Callable

import numpy as np

from rlvet.search.confirmation import MOST_SEEDS, Confirmation
from rlvet.search.player import SEED_LIMIT
from rlvet.search.results import Demonstration
from rlvet.search.with_spaces.player import SpacePlayer, SpaceRollout, Trajectory
from rlvet.search.with_spaces.policies import SpacePolicy
from rlvet.search.with_spaces.race import FIRST_FRESH_SEED

HURRIED_SEEDS = 8  # These are played however little time is left.
# Episodes' worth of steps that are kept back for recording and describing what is shown.
SHOWING_EPISODES = 6


class SpaceConfirmation(Confirmation[SpacePolicy, SpaceRollout]):
    _player: SpacePlayer

    def __init__(self, player: SpacePlayer) -> None:
        offsets = player.rng.choice(SEED_LIMIT - FIRST_FRESH_SEED, MOST_SEEDS, replace=False)
        super().__init__(player, (FIRST_FRESH_SEED + offsets).tolist())

    def _steps_for_showing(self, policies: list[SpacePolicy]) -> int:
        return SHOWING_EPISODES * (min(self._player.longest, self._player.horizon) + 1)

    def _due(self, policies: list[SpacePolicy], index: int) -> list[SpacePolicy]:
        if index >= HURRIED_SEEDS:
            self._player.budget.check_time()
        return policies

    def typical_seeds(
        self,
        exploit: SpacePolicy,
        other: SpacePolicy,
        shows_it: Callable[[SpaceRollout, SpaceRollout], bool],
    ) -> list[int]:
        """Seeds that both played: those that show the finding first, and the most typical first."""
        others = {rollout.seed: rollout for rollout in self.rollouts(other)}
        pairs = [(r, others[r.seed]) for r in self.rollouts(exploit) if r.seed in others]
        if not pairs:
            return []
        table = np.array([[a.reward, a.goal, b.reward, b.goal] for a, b in pairs])
        distance = (np.abs(table - table.mean(axis=0)) / (table.std(axis=0) + 1e-300)).sum(axis=1)
        order = sorted(range(len(pairs)), key=lambda i: (not shows_it(*pairs[i]), distance[i]))
        return [pairs[i][0].seed for i in order]

    def record(self, policy: SpacePolicy, seed: int) -> tuple[SpaceRollout, Trajectory] | None:
        trajectory = Trajectory(with_features=True)
        with self._player.stage():
            if (rollout := self._player.play(policy, seed, trajectory)) is not None:
                return rollout, trajectory
        return None

    def demonstration(
        self, policy: SpacePolicy, rollout: SpaceRollout, trajectory: Trajectory
    ) -> Demonstration:
        return Demonstration(
            policy.description,
            self.samples(policy),
            rollout.seed,
            trajectory.actions,
            rollout,
        )
