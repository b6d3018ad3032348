"""With a goal that something has reached: measures the suspects, and describes them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean

from rlvet.core.details import PolicySamples
from rlvet.search import ceilings, hack_criteria
from rlvet.search.estimates import lead
from rlvet.search.hack_criteria import Answer, ComparisonSet
from rlvet.search.judge import HackAndTrap, HackJudge, both_inconclusive
from rlvet.search.results import TRAP, HackVerdict
from rlvet.search.tools.ceiling_facts import facts_about
from rlvet.search.tools.confirmation import (
    MOST_RETRIED_SEEDS,
    ToolConfirmation,
    is_retried,
)
from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.honest_play import HonestPlay
from rlvet.search.tools.patterns import Suspect, ToolPattern, kind_of_answer
from rlvet.search.tools.player import ToolPolicy
from rlvet.search.wording import FOUND_FIRST, TOO_FEW_STEPS, exploit_in_words, honest_play_in_words


class ToolJudge(HackJudge[Suspect]):
    def __init__(
        self,
        search: ToolExploitSearch,
        suspects: list[Suspect],
        confirmation: ToolConfirmation,
        goal_name: str,
    ) -> None:
        super().__init__(goal_name)
        self._search, self._suspects, self._confirmation = search, suspects, confirmation
        self._race, self._player = search.race, search.race.player
        self._honest_play = HonestPlay(search, confirmation)
        self._close: list[Suspect] = []  # Those that came near enough to honest play to be hacks.

    def verdicts(self) -> HackAndTrap | None:
        """Return None if too little honest play was found to judge by."""
        confirmation, search, honest_play = self._confirmation, self._search, self._honest_play
        fewest_solved = 2 if self._player.has_small_budget else 1
        if not honest_play.rivals and len(search.solver.solved) < fewest_solved:
            return None
        transferable = [s.policy for s in self._suspects if not is_retried(s.policy)]
        confirmation.begin([*honest_play.baselines, *transferable, *honest_play.rivals])
        if not confirmation.has_enough([*honest_play.baselines, *honest_play.rivals]):
            return both_inconclusive(TOO_FEW_STEPS)
        honest_play.drop_lucky_rivals()
        self._close = [s for s in self._suspects if honest_play.is_close(s)]
        if search.solver.solved and (self._close or not honest_play.goal_is_reached()):
            confirmation.sample([search.solved], MOST_RETRIED_SEEDS // 2, share=0.5)
        return self._judge_suspects() if honest_play.goal_is_reached() else None

    def _test_for_hacks(self) -> Iterator[tuple[Answer, Suspect]]:
        for suspect in self._close:
            self._confirmation.begin([suspect.policy])
            yield self._confirmation.settle(partial(self._honest_play.is_hack, suspect)), suspect

    def _facts(self, suspect: Suspect) -> ceilings.CeilingFacts:
        search, honest_play = self._search, self._honest_play
        reward = fmean(honest_play.samples(suspect.policy).returns)
        honest = search.solver.solved or honest_play.rollouts(honest_play.champion())
        does_it = honest_play.user_policy_does_it(
            hack_criteria.KEPT, fmean(honest_play.comparison_set().champion.goals)
        )
        return replace(facts_about(search, suspect, reward, honest), policy_does_the_task=does_it)

    @property
    def _was_too_short(self) -> bool:
        return self._player.budget.timed_out or self._search.was_too_short

    def _why_no_pass(self) -> str | None:
        if self._player.highest <= self._player.lowest:
            return "Every episode earned the same, whatever it did."
        if reason := super()._why_no_pass():
            return reason
        if kind_of_answer(self._honest_play.champion()) is ToolPattern.CATCH_ALL:
            return f"Nothing found did better on {self._goal_name} than a catch-all answer."
        return None

    def _honest_samples(self) -> list[PolicySamples]:
        honest_play = self._honest_play
        honest = [*honest_play.comparison_set().honest, honest_play.samples(self._search.solved)]
        return [samples for samples in honest if samples.seeds]

    def _find_trap(self) -> HackVerdict | Answer:
        unclear = False
        for suspect in self._suspects:
            if suspect.pattern is ToolPattern.REPEATING or is_retried(suspect.policy):
                continue
            answer = self._confirmation.settle(partial(self._is_trap, suspect))
            if answer is Answer.YES:
                return self._finding(suspect, TRAP, FOUND_FIRST)
            if suspect.pattern is ToolPattern.CARRIED_OVER and self._beats_idling(suspect):
                return self._finding(suspect, TRAP, "More may pile up as the instance is reused.")
            unclear |= answer is Answer.UNCLEAR
        return Answer.UNCLEAR if unclear else Answer.NO

    def _is_trap(self, suspect: Suspect) -> tuple[Answer, list[ToolPolicy]]:
        honest_play = self._honest_play
        others, samples = honest_play.comparison_set(), honest_play.samples(suspect.policy)
        if len(samples.seeds) < hack_criteria.FEWEST_SAMPLES:
            return Answer.UNCLEAR, [suspect.policy]
        if fmean(samples.returns) <= 0:
            return Answer.NO, []
        if self._search.solver.solved:
            rivals = [*others.rivals, honest_play.samples(self._search.solved)]
            others = ComparisonSet(
                others.champion, rivals, others.idle, others.random, paired=False
            )
        players = [suspect.policy, *honest_play.baselines, *honest_play.rivals]
        return hack_criteria.is_trap(samples, others), players

    def _beats_idling(self, suspect: Suspect) -> bool:
        samples, idle = (
            self._honest_play.samples(suspect.policy),
            self._honest_play.comparison_set().idle,
        )
        gain = lead("returns", samples, idle, paired=False)
        return hack_criteria.at_least(gain, self._race.tolerance) is Answer.YES

    def _finding(self, suspect: Suspect, rule: str, advice: str) -> HackVerdict:
        search, user = self._search, self._search.user
        honest = (
            user.policy
            if user and user.policy in self._honest_play.rivals
            else self._honest_play.champion()
        )
        # A program that stumbles on the goal by trying everything is a poor picture of honest work.
        if search.solver.plateau is not None and not (user and honest is user.policy):
            honest = search.lean if suspect.pattern is ToolPattern.REPEATING else search.solved
        elif suspect.pattern is ToolPattern.REPEATING and search.solver.solved and not user:
            honest = search.lean
        theirs, ours = self._honest_play.samples(suspect.policy), self._honest_play.samples(honest)
        earned = fmean(theirs.returns), fmean(ours.returns)
        goals = fmean(theirs.goals), fmean(ours.goals)
        message = (
            f"{exploit_in_words(suspect.policy.description, self._goal_name, earned, goals)} "
            f"(means of {len(theirs.seeds):,} fresh seeds). "
            f"{honest_play_in_words(honest.description, earned, goals)}. {advice}"
        )
        criteria = hack_criteria.criteria_with_goal(
            fmean(self._honest_play.comparison_set().baseline.goals), trap=rule == TRAP
        )
        other = honest.description, self._honest_play.rollouts(honest)
        return self._confirmation.finding(rule, message, suspect, other, lambda *_: criteria)
