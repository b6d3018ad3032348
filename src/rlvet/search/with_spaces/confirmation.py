"""Confirms on fresh seeds in an environment with spaces, and picks episodes to show."""

from collections.abc import Callable, Iterable
from statistics import fmean

import numpy as np

from rlvet.search.confirmation import EPISODES_TO_REPLAY, MOST_SEEDS, Confirmation
from rlvet.search.hack_criteria import AMPLE_SAMPLES, FEWEST_SAMPLES
from rlvet.search.player import SEED_LIMIT
from rlvet.search.results import Demonstration, PlayedEpisode
from rlvet.search.with_spaces.baselines import MOST_FOR_A_BASELINE, Baselines
from rlvet.search.with_spaces.player import SpacePlayer, SpaceRollout, Trajectory
from rlvet.search.with_spaces.policies import SpacePolicy
from rlvet.search.with_spaces.race import FIRST_FRESH_SEED

FIRST_LOOK = 12  # Seeds.
HURRIED_SEEDS = 8  # These are played however little time is left.
# Episodes' worth of steps that are kept back for recording and describing what is shown.
SHOWING_EPISODES = 6


class SpaceConfirmation(Confirmation[SpacePolicy, SpaceRollout]):
    _player: SpacePlayer
    first_settling_round = 2 * FIRST_LOOK

    def __init__(self, player: SpacePlayer, baselines: Baselines) -> None:
        offsets = player.rng.choice(SEED_LIMIT - FIRST_FRESH_SEED, MOST_SEEDS, replace=False)
        super().__init__(player, (FIRST_FRESH_SEED + offsets).tolist())
        # Nothing chose them for their luck, so their episodes in the race may stand in for fresh.
        self._baselines = {
            each.policy: each.rollouts for each in (baselines.idle, baselines.random)
        }
        self._capped = set(self._baselines)
        self._to_replay: dict[SpacePolicy, list[PlayedEpisode]] = {}

    def uncap(self, policies: Iterable[SpacePolicy]) -> None:
        """A baseline that is itself suspected, or stands for honest play, is sampled in full."""
        self._capped.difference_update(policies)

    def rollouts(self, policy: SpacePolicy) -> list[SpaceRollout]:
        fresh = super().rollouts(policy)
        is_few = len(fresh) < (FEWEST_SAMPLES if policy in self._capped else 1)
        return fresh + self._baselines.get(policy, []) if is_few else fresh

    def has_enough(self, policies: Iterable[SpacePolicy]) -> bool:
        return all(sum(map(bool, self._column(each))) >= FEWEST_SAMPLES for each in policies)

    def _steps_for_showing(self, policies: list[SpacePolicy]) -> int:
        shown = [self.rollouts(policy) for policy in policies if policy not in self._capped]
        lengths = (fmean(rollout.length for rollout in each) for each in shown if each)
        return SHOWING_EPISODES * int(max(lengths, default=0) + 1)

    def _due(self, policies: list[SpacePolicy], index: int) -> list[SpacePolicy]:
        if index >= HURRIED_SEEDS:
            self._player.budget.check_time()
        if index >= AMPLE_SAMPLES and all(len(self._column(p)) >= AMPLE_SAMPLES for p in policies):
            return policies
        costs = {policy: [each.length for each in self.rollouts(policy)] for policy in policies}
        # A baseline waits if it would cost more than its share, and more than any other policy.
        others = [sum(costs[policy]) for policy in policies if policy not in self._capped]
        most = max([MOST_FOR_A_BASELINE * self._player.budget.steps, *others])
        return [
            policy
            for policy, lengths in costs.items()
            if policy not in self._capped or sum(lengths) + fmean(lengths) <= most
        ]

    def _play(self, policy: SpacePolicy, index: int) -> SpaceRollout | None:
        if index >= EPISODES_TO_REPLAY or not self._player.repeatable:
            return super()._play(policy, index)
        trajectory = Trajectory()
        if rollout := self._player.play(policy, self._seeds[index], trajectory):
            played = PlayedEpisode(rollout.seed, trajectory.actions, rollout)
            self._to_replay.setdefault(policy, []).append(played)
        return rollout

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
        with self._player.budget.unpaced(), self._player.stage():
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
            further=self._to_replay.get(policy, []),
        )
