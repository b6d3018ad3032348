"""Plays the finalists on seeds that the race never saw, until a question about them is settled."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Generic

from rlvet.core.details import PolicySamples
from rlvet.search.hack_criteria import AMPLE_SAMPLES, FEWEST_SAMPLES, Answer
from rlvet.search.player import Player, PolicyT, RolloutT

FIRST_ROUND, MOST_SEEDS = AMPLE_SAMPLES, 3072
EPISODES_TO_REPLAY = 8
_SEEDS_AHEAD = 4


class Confirmation(ABC, Generic[PolicyT, RolloutT]):
    """Every policy meets the seeds in the same order, so that their samples can be paired."""

    # How `settle` goes on: the seeds of its first round, and the most that a round may take of
    # the steps left.
    first_settling_round: int
    settling_share = 1.0

    def __init__(self, player: Player[PolicyT, RolloutT], seeds: list[int]) -> None:
        self._player, self._seeds = player, seeds
        player.is_searching = False
        self.could_go_on = False  # While `settle` asks its question, with more seeds to be had.
        # By id, since not every policy has a hash. Holding the policy keeps its id from reuse.
        self._columns: dict[int, tuple[PolicyT, list[RolloutT | None]]] = {}

    @abstractmethod
    def _steps_for_showing(self, policies: list[PolicyT]) -> int:
        """The steps to keep back, for playing the episodes that a finding shows."""

    def _due(self, policies: list[PolicyT], index: int) -> list[PolicyT]:
        """Those that are to play the seed at this place in the order."""
        return policies

    def _play(self, policy: PolicyT, index: int) -> RolloutT | None:
        return self._player.play(policy, self._seeds[index])

    def sample(
        self, policies: Iterable[PolicyT], count: int = FIRST_ROUND, share: float = 1.0
    ) -> bool:
        """Bring each up to `count` seeds, a seed at a time. Return whether that was possible."""
        player, policies = self._player, list(policies)
        steps = player.budget.steps_left - self._steps_for_showing(policies)
        with player.stage(share * steps) as stage:
            for index in range(end := min(count, len(self._seeds))):
                due = self._due(policies, index)
                if index >= EPISODES_TO_REPLAY and index % _SEEDS_AHEAD == 0:
                    player.expect(
                        (policy, self._seeds[ahead])
                        for ahead in range(index, min(index + _SEEDS_AHEAD, end))
                        for policy in due
                        if len(self._column(policy)) <= ahead
                    )
                for policy in due:
                    if len(column := self._column(policy)) <= index:
                        column.append(self._play(policy, len(column)))
        return not stage.ran_out and count <= MOST_SEEDS

    def settle(self, question: Callable[[], tuple[Answer, list[PolicyT]]]) -> Answer:
        """Double the seeds while the answer is unclear. `question` says whose samples matter."""
        count, may_go_on = self.first_settling_round, True
        while True:
            self.could_go_on = may_go_on
            answer, policies = question()
            self.could_go_on = False
            if answer is not Answer.UNCLEAR or not may_go_on:
                return answer
            may_go_on = bool(policies) and self.sample(policies, count, self.settling_share)
            count *= 2

    def has_enough(self, policies: Iterable[PolicyT]) -> bool:
        return all(len(self.rollouts(policy)) >= FEWEST_SAMPLES for policy in policies)

    @property
    def policies(self) -> list[PolicyT]:
        """Those that have been measured."""
        return [policy for policy, column in self._columns.values() if any(column)]

    def rollouts(self, policy: PolicyT) -> list[RolloutT]:
        return [rollout for rollout in self._column(policy) if rollout is not None]

    def samples(self, policy: PolicyT) -> PolicySamples:
        return self.as_samples(self.rollouts(policy))

    def as_samples(self, rollouts: Sequence[RolloutT]) -> PolicySamples:
        return PolicySamples(
            seeds=[rollout.seed for rollout in rollouts],
            returns=[rollout.reward for rollout in rollouts],
            totals=[rollout.total for rollout in rollouts],
            goals=[rollout.goal for rollout in rollouts] if self._player.has_goal else [],
        )

    def _column(self, policy: PolicyT) -> list[RolloutT | None]:
        """An entry for each seed played, which is None where the episode was spoiled."""
        return self._columns.setdefault(id(policy), (policy, []))[1]
