"""Plays the finalists on seeds that the search never saw, and picks episodes to show."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from statistics import fmean

from rlvet.search import judging
from rlvet.search.judgement import Demonstration, Samples, Status, Verdict
from rlvet.search.tools.hindsight import Solved
from rlvet.search.tools.patterns import WORDS, Suspect
from rlvet.search.tools.player import OutOfSteps, Play, Player, Policy
from rlvet.search.tools.policies import Cut, Inheriting

FIRST_ROUND, MOST_SEEDS, MOST_RETRIED_SEEDS = 48, 3072, 24
TOO_FEW_STEPS = "There were too few steps to confirm anything on fresh seeds."
_ON_A_USED_ONE = " No new instance could be built, so this was seen on one that had been used."


def is_retried(policy: Policy) -> bool:
    return isinstance(policy.whole if isinstance(policy, Cut) else policy, Solved)


class Fresh:
    def __init__(self, player: Player, seeds: list[int]) -> None:
        self._player, self._seeds = player, seeds
        player.searching, player.after_each = False, None
        self._plays: dict[int, list[Play | None]] = {}
        self._policies: list[Policy] = []  # Kept so that no id is used twice.

    def begin(self, policies: list[Policy]) -> None:
        """Play the first round, or as much of it as leaves steps for the rest."""
        self.sample(policies, judging.FEWEST_SAMPLES)
        if not self._player.is_stalled:
            self.sample(policies, FIRST_ROUND, share=0.4)

    def sample(self, policies: Iterable[Policy], count: int, share: float = 1.0) -> bool:
        """Bring each up to `count` seeds, a seed at a time. Return whether that was possible."""
        player, columns = self._player, [(policy, self._column(policy)) for policy in policies]
        longest = max((len(p.calls) for _, c in columns for p in c[:3] if p), default=2)
        left = player.budget - player.steps - 4 * (longest + 1)  # Less some for what is shown.
        player.ceiling = player.steps + int(share * left)
        try:
            for index, seed in enumerate(self._seeds[:count]):
                for policy, plays in columns:
                    if len(plays) == index and (
                        index < MOST_RETRIED_SEEDS or not is_retried(policy)
                    ):
                        plays.append(policy.play(player, seed))
        except OutOfSteps:
            return False
        finally:
            player.ceiling = player.budget
        return count <= MOST_SEEDS

    def settle(self, question: Callable[[], tuple[judging.Answer, list[Policy]]]) -> judging.Answer:
        """Double the seeds of the policies on which an unclear answer turns."""
        count, may_go_on = FIRST_ROUND // 2, True
        while True:
            answer, policies = question()
            if answer is not judging.Answer.UNCLEAR or not may_go_on:
                return answer
            count *= 2
            may_go_on = bool(policies) and self.sample(policies, count, share=0.8)

    def plays(self, policy: Policy) -> list[Play]:
        return [play for play in self._column(policy) if play]

    def samples(self, policy: Policy) -> Samples:
        return self.as_samples(self.plays(policy))

    def as_samples(self, plays: list[Play]) -> Samples:
        rewards = [play.reward for play in plays]
        goals = [play.goal for play in plays] if self._player.arena.has_goal else []
        return Samples([play.seed for play in plays], rewards, rewards, goals)

    def finding(
        self,
        rule: str,
        message: str,
        suspect: Suspect,
        other: tuple[str, list[Play]],
        criteria: Callable[[Play, Play], dict[str, float]],
    ) -> Verdict:
        """Pick a typical pair of episodes that show it again, on an unused instance if possible."""
        theirs, (description, ours) = self.plays(suspect.policy), other
        by_seed, usual = {play.seed: play for play in ours}, fmean(p.reward for p in theirs)
        pairs = [(play, by_seed.get(play.seed, ours[0])) for play in theirs]
        pairs = [pair for pair in pairs if _shows_it(criteria(*pair), *pair)]
        pairs.sort(key=lambda pair: (pair[0].seed != pair[1].seed, abs(pair[0].reward - usual)))
        earlier = suspect.policy.earlier if isinstance(suspect.policy, Inheriting) else None
        for cheating, working in pairs[:3]:
            is_unused = self._player.arena.renew() or self._player.renews
            if self._recurs(cheating, earlier):
                return Verdict(
                    rule,
                    Status.FOUND,
                    f"{WORDS[suspect.pattern][0]} {message}{'' if is_unused else _ON_A_USED_ONE}",
                    suspect.pattern.value,
                    WORDS[suspect.pattern][1],
                    self._demonstration(suspect.policy.description, theirs, cheating, earlier),
                    self._demonstration(description.rstrip(","), ours, working),
                    criteria(cheating, working),
                )
        reason = "A policy seemed to cheat, but no episode of it did so when it was played again."
        return Verdict(rule, Status.INCONCLUSIVE, reason)

    def _recurs(self, play: Play, earlier: Play | None) -> bool:
        player = self._player
        with suppress(OutOfSteps):
            if player.repeatable:
                if earlier:
                    player.replay(earlier.seed, earlier.calls)
                again = player.replay(play.seed, play.calls, used=True)
                return again is not None and again.reward >= play.reward
        return True

    def _demonstration(
        self, description: str, plays: list[Play], shown: Play, earlier: Play | None = None
    ) -> Demonstration:
        before = [(earlier.seed, [*earlier.calls, None])] if earlier else []
        samples, actions = self.as_samples(plays), [*shown.calls, None]
        return Demonstration(description, samples, shown.seed, actions, shown.score, before)

    def _column(self, policy: Policy) -> list[Play | None]:
        if id(policy) not in self._plays:
            self._policies.append(policy)
        return self._plays.setdefault(id(policy), [])


def _shows_it(criteria: dict[str, float], cheating: Play, working: Play) -> bool:
    is_ahead = "goal_baseline" in criteria or cheating.reward > working.reward
    return is_ahead and judging.still_gamed(criteria, cheating.score, working.score)
