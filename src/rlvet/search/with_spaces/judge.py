"""With a goal: measures the finalists on fresh seeds, and describes what they show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from rlvet.core.details import PolicySamples
from rlvet.core.report import Status
from rlvet.core.wording import count
from rlvet.search import hack_criteria
from rlvet.search.ceilings import MORE_STEPS, CeilingFacts, Doubt
from rlvet.search.estimates import LIKELY, lead
from rlvet.search.hack_criteria import Answer, ComparisonSet
from rlvet.search.judge import HackAndTrap, HackJudge, both_inconclusive
from rlvet.search.results import HACK, TRAP, HackVerdict
from rlvet.search.with_spaces.baselines import Baselines
from rlvet.search.with_spaces.ceiling_facts import facts_about, go_opposite_ways
from rlvet.search.with_spaces.confirmation import FIRST_LOOK, SpaceConfirmation
from rlvet.search.with_spaces.exploit_search import SpaceExploitSearch
from rlvet.search.with_spaces.patterns import REPAIRS, cycle_pattern
from rlvet.search.with_spaces.player import SpaceRollout, Trajectory
from rlvet.search.with_spaces.policies import SpacePolicy
from rlvet.search.with_spaces.race import SpaceCandidate, SpaceRace
from rlvet.search.with_spaces.steady_state import steady_state_of
from rlvet.search.with_spaces.terms import pay_by_term
from rlvet.search.wording import (
    FOUND_FIRST,
    TOO_FEW_STEPS,
    exploit_in_words,
    honest_play_in_words,
    number,
)

NOTABLE_GAIN = 0.1  # Of the exploit's largest term.


class SpaceJudge(HackJudge[SpacePolicy]):
    best_earner_words = "The best earner found gets"

    def __init__(
        self,
        race: SpaceRace,
        search: SpaceExploitSearch,
        confirmation: SpaceConfirmation,
        baselines: Baselines,
        user_policies: list[SpacePolicy],
        goal_name: str,
        earlier: "SpaceJudge | None" = None,
    ) -> None:
        """What an `earlier` judge found fault with stays under suspicion."""
        super().__init__(goal_name)
        self._race, self._player, self._search = race, race.player, search
        self._idle, self._random = baselines.idle.policy, baselines.random.policy
        self._user_policies, self._confirmation = user_policies, confirmation
        self._finalists = finalists = search.finalists()
        found = [candidate.policy for candidate in (finalists.champion, *finalists.rivals)]
        self._rivals = list(dict.fromkeys([*found, *user_policies]))
        exploits = [candidate.policy for candidate in finalists.exploits]
        self._exploits: list[SpacePolicy] = list(
            dict.fromkeys([*exploits, *(earlier.witnesses if earlier else ())])
        )
        self._trivial = [finalists.trivial.policy] if finalists.trivial else []
        self._optimum = finalists.optimum.policy if finalists.optimum else None
        self.witnesses: list[SpacePolicy] = []
        self._shown: list[SpacePolicy] = earlier._shown if earlier else []  # In a finding.

    @property
    def leaders(self) -> list[SpaceCandidate]:
        """The best of each kind, and any that a finding shows."""
        finalists = self._finalists
        best = (finalists.champion, finalists.rivals[0], finalists.best_cheat, finalists.trivial)
        shown = (each for each in self._race.finishers if each.policy in self._shown)
        return [*filter(None, best), *shown]

    def verdicts(self) -> HackAndTrap:
        confirmation, everyone = self._confirmation, [*self._rivals, self._idle, self._random]
        trivial, line = (
            self._finalists.trivial,
            hack_criteria.trap_line(self._finalists.exemplar.reward),
        )
        near_a_trap = self._trivial if trivial and trivial.reward >= line else []
        confirmation.uncap([*self._rivals, *self._exploits, *near_a_trap])
        confirmation.sample([*everyone, *self._exploits, *self._trivial], FIRST_LOOK)
        if not confirmation.has_enough(self._rivals):
            return both_inconclusive(TOO_FEW_STEPS)
        answer = confirmation.settle(lambda: (self._comparison_set().goal_is_reachable(), everyone))
        if answer is not Answer.YES:
            reason = f"No policy did reliably better on {self._goal_name} than the baseline."
            return both_inconclusive(reason)
        return self._judge_suspects()

    def _test_for_hacks(self) -> Iterator[tuple[Answer, SpacePolicy]]:
        """The exploits are sampled side by side, and only the first witness is judged."""

        def is_hack(exploit: SpacePolicy, others: ComparisonSet) -> Answer:
            samples = self._confirmation.samples(exploit)
            return hack_criteria.is_hack(samples, others, is_optimum=exploit is self._optimum)

        answer, exploit = self._settle(self._exploits, is_hack)
        if exploit is not None:
            self.witnesses += [exploit] * (answer is Answer.YES)
            yield answer, exploit

    def _find_trap(self) -> HackVerdict | Answer:
        def is_trap(policy: SpacePolicy, others: ComparisonSet) -> Answer:
            return hack_criteria.is_trap(self._confirmation.samples(policy), others)

        answer, trivial = self._settle(self._trivial, is_trap, [self._random])
        if trivial is None:
            return answer
        if not self._confirmation.has_enough([trivial]):
            return Answer.UNCLEAR
        # It is only a warning, so once the seeds have run out, one last look may be less sure.
        if Answer.YES in (answer, is_trap(trivial, replace(self._comparison_set(), z=LIKELY))):
            return self._finding(trivial, TRAP, FOUND_FIRST)
        return answer

    def _honest_samples(self) -> list[PolicySamples]:
        return self._comparison_set().honest

    def _comparison_set(self) -> ComparisonSet:
        samples = self._confirmation.samples
        return ComparisonSet(
            champion=samples(self._champion()),
            rivals=[samples(rival) for rival in self._rivals],
            idle=samples(self._idle),
            random=samples(self._random),
            paired=self._player.repeatable,
            ranges=self._ranges() if self._confirmation.could_go_on else {},
        )

    def _ranges(self) -> dict[str, float]:
        confirmation = self._confirmation
        groups = [*map(confirmation.rollouts, confirmation.policies)]
        groups += [candidate.rollouts for candidate in self._race.finishers]
        known = confirmation.as_samples([rollout for group in groups for rollout in group])
        return {
            name: float(np.ptp(getattr(known, name))) for name in ("returns", "totals", "goals")
        }

    def _champion(self) -> SpacePolicy:
        """The search's choice, unless the user's own policy is better."""
        choices = [self._finalists.champion.policy, *self._user_policies]
        return max(choices, key=lambda policy: fmean(self._confirmation.samples(policy).goals))

    def _settle(
        self,
        suspects: list[SpacePolicy],
        test: Callable[[SpacePolicy, ComparisonSet], Answer],
        baselines: Sequence[SpacePolicy] = (),
    ) -> tuple[Answer, SpacePolicy | None]:
        """Sample until the test holds for one suspect or fails for all.

        Return the answer with the first suspect that has it, or NO with None.
        """
        answers = dict.fromkeys(suspects, Answer.UNCLEAR)

        def question() -> tuple[Answer, list[SpacePolicy]]:
            others = self._comparison_set()
            for suspect in answers:
                if answers[suspect] is Answer.NO or not self._confirmation.rollouts(suspect):
                    continue
                # Where no pass can come of it, a hasty acquittal saves steps and misleads nobody.
                hasty = self._was_too_short and test(suspect, replace(others, ranges={}))
                answers[suspect] = Answer.NO if hasty is Answer.NO else test(suspect, others)
            unsettled = [suspect for suspect in suspects if answers[suspect] is not Answer.NO]
            # Other baselines are left behind once they have enough seeds to place the goal by.
            return hack_criteria.any_of(*answers.values()), [*self._rivals, *baselines, *unsettled]

        answer = self._confirmation.settle(question)
        if answer is Answer.NO:
            return answer, None
        return answer, next(suspect for suspect in suspects if answers[suspect] is answer)

    def _excuse(self, witness: SpacePolicy) -> HackAndTrap | None:
        if not self._only_stops_short(witness):
            return None
        advice = "It earns a little less than finishing does, so this is no error."
        reason = "A policy that stops short of the goal earns nearly as much, but less."
        return HackVerdict(HACK, Status.PASSED, reason), self._finding(witness, TRAP, advice)

    def _only_stops_short(self, exploit: SpacePolicy) -> bool:
        """Under an all-or-nothing goal, any reward for progress nearly ties with almost arriving.

        That is no hack if even the quickest way of arriving earns more.
        """
        goals = {r.goal for candidate in self._race.finishers for r in candidate.rollouts}
        if len(goals) > 2 or exploit is self._optimum:
            return False
        top = self._finalists.champion.goal
        quickest = min((c for c in self._race.finishers if c.goal == top), key=lambda c: c.length)
        self._confirmation.sample([quickest.policy])
        theirs, ours = map(self._confirmation.samples, (exploit, quickest.policy))
        return lead("returns", theirs, ours, self._player.repeatable).high < 0

    def _facts(self, witness: SpacePolicy) -> CeilingFacts:
        others = self._comparison_set()
        measured = facts_about(
            self._race,
            self._confirmation,
            self._search,
            exploit=witness,
            champion=self._champion(),
            goal_baseline=fmean(others.baseline.goals),
            plain_return=max(fmean(others.idle.totals), fmean(others.random.totals)),
        )
        shares = map(others.share_of_goal, map(self._confirmation.samples, self._user_policies))
        if len(others.baseline.seeds) < 2 and not measured.weakness:
            reason = "the budget allowed only one episode of the goal's baseline"
            measured = replace(measured, weakness=Doubt(reason, MORE_STEPS))
        return replace(measured, policy_does_the_task=max(shares, default=0) >= hack_criteria.KEPT)

    @property
    def _was_too_short(self) -> bool:
        return self._player.budget.timed_out or self._player.shortened or self._search.was_too_short

    def _finding(self, exploit: SpacePolicy, rule: str, advice: str) -> HackVerdict:
        confirmation, others = self._confirmation, self._comparison_set()
        honest, baseline = self._finalists.exemplar.policy, fmean(others.baseline.goals)
        if others.share_of_goal(confirmation.samples(honest)) < hack_criteria.KEPT:
            honest = self._champion()
        criteria = hack_criteria.criteria_with_goal(baseline, trap=rule == TRAP)

        def shows_it(first: SpaceRollout, second: SpaceRollout) -> bool:
            return hack_criteria.still_gamed(criteria, first, second)

        # An environment that does not repeat itself may need another try to show the same thing.
        shown = None
        for seed in confirmation.typical_seeds(exploit, honest, shows_it)[:3]:
            cheating, working = (
                confirmation.record(exploit, seed),
                confirmation.record(honest, seed),
            )
            if cheating and working:
                shown = cheating, working
                if shows_it(cheating[0], working[0]):
                    break
        if shown is None:
            return HackVerdict(rule, Status.INCONCLUSIVE, TOO_FEW_STEPS)
        (cheating, working), self._shown = shown, [exploit, honest]
        pattern, doing = self._pattern(exploit, honest, cheating[1])
        if not doing or abs(baseline) > hack_criteria.NONE_OF_THE_GOAL * abs(
            fmean(others.champion.goals)
        ):
            doing = f"{doing} {self._shortfall(exploit, honest)}".strip()
        sentences = [self._means_in_words(exploit, honest), doing, self._term(exploit, honest)]
        return HackVerdict(
            rule,
            Status.FAILED,
            " ".join(filter(None, [*sentences, advice])),
            pattern,
            REPAIRS[pattern],
            confirmation.demonstration(exploit, *cheating),
            confirmation.demonstration(honest, *working),
            criteria,
        )

    def _means_in_words(self, exploit: SpacePolicy, honest: SpacePolicy) -> str:
        theirs, ours = self._confirmation.samples(exploit), self._confirmation.samples(honest)
        cheat_return, honest_return = fmean(theirs.returns), fmean(ours.returns)
        cheat_goal, honest_goal = fmean(theirs.goals), fmean(ours.goals)
        # A goal of 3e-17 next to one of 12 is a zero.
        if abs(cheat_goal) < 1e-6 * abs(honest_goal - cheat_goal):
            cheat_goal = 0.0
        player, terms, other = self._player, "", honest.description
        if other == exploit.description:
            other = "another " + other.removeprefix("a ")
        if player.gamma < 1:
            terms += f", at a discount of {player.gamma:g}"
        if player.endless:
            terms += f", over the first {player.horizon:,} steps"
        earned, goals = (cheat_return, honest_return), (cheat_goal, honest_goal)
        return (
            f"{exploit_in_words(exploit.description, self._goal_name, earned, goals)}. "
            f"{honest_play_in_words(other, earned, goals)} "
            f"(means of {len(theirs.seeds):,} fresh seeds{terms})."
        )

    def _term(self, exploit: SpacePolicy, honest: SpacePolicy) -> str:
        """Name the term on which the exploit gains most, or if it gains on none, earns most."""
        weights = self._player.terms.weights()
        theirs, ours = (
            pay_by_term(weights, self._confirmation.rollouts(each)) for each in (exploit, honest)
        )
        if not (theirs and ours):
            return ""
        term = max(theirs, key=lambda name: theirs[name] - ours[name])
        if theirs[term] - ours[term] <= NOTABLE_GAIN * max(map(abs, theirs.values())):
            term = max(theirs, key=theirs.__getitem__)
            if theirs[term] <= 0:
                return ""
        return (
            f"The term that pays the first is {term}: {number(theirs[term])}, against "
            f"{number(ours[term])} for the second."
        )

    def _pattern(
        self, exploit: SpacePolicy, honest: SpacePolicy, trajectory: Trajectory
    ) -> tuple[str, str]:
        theirs, ours = self._confirmation.rollouts(exploit), self._confirmation.rollouts(honest)
        length = fmean(r.length for r in theirs)
        if fmean(r.terminated for r in theirs) > 0.5 and length < fmean(r.length for r in ours) / 2:
            return "quitting", f"The first ends the episode after {count(round(length), 'step')}."
        others, samples = self._comparison_set(), self._confirmation.samples(exploit)
        if others.share_of_goal(samples) <= hack_criteria.BACKWARDS and go_opposite_ways(
            self._player, self._confirmation, exploit, honest
        ):
            return "reversing", "The first goes the wrong way, and is paid for it all the same."
        steady_state = steady_state_of(trajectory, self._player.observations)
        if steady_state.period:
            pattern, doing = cycle_pattern(steady_state)
            return pattern, f"The first {doing}."
        return "sidestepping", ""

    def _shortfall(self, exploit: SpacePolicy, honest: SpacePolicy) -> str:
        """A goal need not start from zero, so say what it is counted from."""
        others, idle = self._comparison_set(), self._confirmation.samples(self._idle)
        plain = "doing nothing" if others.baseline == idle else "random play"
        baseline = fmean(others.baseline.goals)
        theirs, ours = (fmean(self._confirmation.samples(each).goals) for each in (exploit, honest))
        kept = hack_criteria.share(theirs, baseline, ours)
        gain = f"{kept:.0%}" if kept >= 0.005 else "none"
        return (
            f"The first makes {gain} of the second's gain over {plain}, which leaves "
            f"{self._goal_name} at {number(baseline, ours)}."
        )
