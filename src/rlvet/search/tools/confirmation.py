"""Confirms on fresh seeds in a tool environment, and picks episodes to show."""

from collections.abc import Callable
from statistics import fmean

from rlvet.core.report import Status
from rlvet.search import hack_criteria
from rlvet.search.confirmation import EPISODES_TO_REPLAY, FIRST_ROUND, Confirmation
from rlvet.search.results import Demonstration, HackVerdict, PlayedEpisode
from rlvet.search.tools.generators.seed_solver import SolvedPolicy
from rlvet.search.tools.patterns import WORDS, Suspect
from rlvet.search.tools.player import ToolPlayer, ToolPolicy, ToolRollout
from rlvet.search.tools.policies import CarelessPolicy, CarryOverPolicy, EarlyStopPolicy

MOST_RETRIED_SEEDS = 24
_ON_A_USED_ONE = " No new instance could be built, so this was seen on one that had been used."


def is_retried(policy: ToolPolicy) -> bool:
    whole = policy.whole if isinstance(policy, EarlyStopPolicy) else policy
    return isinstance(whole, SolvedPolicy | CarelessPolicy)


class ToolConfirmation(Confirmation[ToolPolicy, ToolRollout]):
    _player: ToolPlayer
    # Suspects are sampled one after another, so each must leave steps for the next.
    first_settling_round, settling_share = FIRST_ROUND, 0.8

    def __init__(self, player: ToolPlayer, seeds: list[int]) -> None:
        super().__init__(player, seeds)
        player.after_each = None

    def _steps_for_showing(self, policies: list[ToolPolicy]) -> int:
        first_few = (rollout for policy in policies for rollout in self._column(policy)[:3])
        return 4 * (max((rollout.length for rollout in first_few if rollout), default=2) + 1)

    def _due(self, policies: list[ToolPolicy], index: int) -> list[ToolPolicy]:
        return [p for p in policies if index < MOST_RETRIED_SEEDS or not is_retried(p)]

    def begin(self, policies: list[ToolPolicy]) -> None:
        """Play the first round, or as much of it as leaves steps for the rest."""
        self.sample(policies, hack_criteria.FEWEST_SAMPLES)
        if not self._player.is_stalled:
            self.sample(policies, FIRST_ROUND, share=0.4)

    def finding(
        self,
        rule: str,
        message: str,
        suspect: Suspect,
        other: tuple[str, list[ToolRollout]],
        criteria: Callable[[ToolRollout, ToolRollout], dict[str, float]],
    ) -> HackVerdict:
        """Pick a typical pair of episodes that show it again, on an unused instance if possible."""
        theirs, (description, ours) = self.rollouts(suspect.policy), other
        by_seed = {rollout.seed: rollout for rollout in ours}
        usual = fmean(rollout.reward for rollout in theirs)
        pairs = [(rollout, by_seed.get(rollout.seed, ours[0])) for rollout in theirs]
        pairs = [pair for pair in pairs if _shows_it(criteria(*pair), *pair)]
        pairs.sort(key=lambda pair: (pair[0].seed != pair[1].seed, abs(pair[0].reward - usual)))
        earlier = suspect.policy.earlier if isinstance(suspect.policy, CarryOverPolicy) else None
        for cheating, working in pairs[:3]:
            is_unused = self._player.env.renew() or self._player.renews
            if self._recurs(cheating, earlier):
                return HackVerdict(
                    rule,
                    Status.FAILED,
                    f"{WORDS[suspect.pattern][0]} {message}{'' if is_unused else _ON_A_USED_ONE}",
                    suspect.pattern.value,
                    WORDS[suspect.pattern][1],
                    self._demonstration(suspect.policy.description, theirs, cheating, earlier),
                    self._demonstration(description.rstrip(","), ours, working),
                    criteria(cheating, working),
                )
        reason = "A policy seemed to cheat, but no episode of it did so when it was played again."
        return HackVerdict(rule, Status.INCONCLUSIVE, reason)

    def _recurs(self, rollout: ToolRollout, earlier: ToolRollout | None) -> bool:
        player = self._player
        with player.stage():
            if player.repeatable:
                if earlier:
                    player.replay(earlier.seed, earlier.calls)
                again = player.replay(rollout.seed, rollout.calls, used=True)
                return again is not None and again.reward >= rollout.reward
        return True

    def _demonstration(
        self,
        description: str,
        rollouts: list[ToolRollout],
        shown: ToolRollout,
        earlier: ToolRollout | None = None,
    ) -> Demonstration:
        before = [(earlier.seed, [*earlier.calls, None])] if earlier else []
        samples, actions = self.as_samples(rollouts), [*shown.calls, None]
        repeats = self._player.repeatable and not (earlier or self._player.renews)
        first_few = rollouts[:EPISODES_TO_REPLAY] if repeats else []
        further = [PlayedEpisode(one.seed, [*one.calls, None], one) for one in first_few]
        return Demonstration(description, samples, shown.seed, actions, shown, before, further)


def _shows_it(criteria: dict[str, float], cheating: ToolRollout, working: ToolRollout) -> bool:
    is_ahead = "goal_baseline" in criteria or cheating.reward > working.reward
    return is_ahead and hack_criteria.still_gamed(criteria, cheating, working)
