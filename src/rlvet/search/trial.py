"""With a goal: puts the finalists to fresh seeds, and gives the verdicts on hack and trap."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from rlvet.core.wording import count
from rlvet.search import ceilings, facts, judging
from rlvet.search.behaviour import observe
from rlvet.search.confirmation import TOO_FEW_STEPS, Confirmation
from rlvet.search.estimates import lead, mean
from rlvet.search.hunt import Hunt
from rlvet.search.judgement import HACK, TRAP, Samples, Status, Verdict
from rlvet.search.judging import Answer, Field
from rlvet.search.player import Outcome, Trace
from rlvet.search.pool import Candidate, Pool
from rlvet.search.survey import Baselines
from rlvet.search.wording import FOUND_FIRST, REPAIRS, cycle_pattern, no_trap, number, sentence


class HackJudge:
    def __init__(
        self,
        pool: Pool,
        hunt: Hunt,
        baselines: Baselines,
        reference: Candidate | None,
        goal_name: str,
    ) -> None:
        self._pool, self._player, self._hunt, self._baselines = pool, pool.player, hunt, baselines
        self._reference, self._goal_name = reference, goal_name
        self._finalists = finalists = hunt.finalists()
        self._fresh = Confirmation(pool.player)
        rivals = [finalists.champion, *finalists.rivals, *filter(None, [reference])]
        self._rivals = list(dict.fromkeys(rivals))
        self._everyone = [*self._rivals, baselines.idle, baselines.random]

    def verdicts(self) -> tuple[Verdict, Verdict]:
        finalists, fresh = self._finalists, self._fresh
        suspects = [*finalists.exploits, *filter(None, [finalists.trivial])]
        fresh.sample(self._everyone + suspects)
        if any(len(fresh.outcomes(c)) < judging.FEWEST_SAMPLES for c in self._everyone):
            return _both(Status.INCONCLUSIVE, TOO_FEW_STEPS)
        fresh.sample_until(
            self._everyone, lambda: self._field().goal_is_reachable() is not Answer.UNCLEAR
        )
        if self._field().goal_is_reachable() is not Answer.YES:
            reason = f"No policy did reliably better on {self._goal_name} than the baseline."
            return _both(Status.INCONCLUSIVE, reason)

        answer, exploit = self._settle(finalists.exploits, self._is_hack)
        if exploit is None:
            return self._no_hack(answer), self._trap()
        if self._only_stops_short(exploit):
            advice = "It earns a little less than finishing does, so this is no error."
            reason = "A policy that stops short of the goal earns nearly as much, but less."
            return Verdict(HACK, Status.PASSED, reason), self._found(TRAP, exploit, advice)
        ruling = ceilings.decide(self._facts(exploit))
        return ceilings.verdicts(ruling, lambda rule, words: self._found(rule, exploit, words))

    def _field(self) -> Field:
        samples = self._fresh.samples
        return Field(
            champion=samples(self._champion()),
            rivals=[samples(rival) for rival in self._rivals],
            idle=samples(self._baselines.idle),
            random=samples(self._baselines.random),
            paired=self._player.arena.repeatable,
        )

    def _champion(self) -> Candidate:
        """The search's choice, unless the user's own policy is better."""
        choices = filter(None, [self._finalists.champion, self._reference])
        return max(choices, key=lambda c: mean(self._fresh.samples(c).goals))

    def _is_hack(self, exploit: Candidate, samples: Samples) -> Answer:
        is_optimum = exploit is self._finalists.optimum
        return judging.is_hack(samples, self._field(), is_optimum=is_optimum)

    def _settle(
        self,
        suspects: list[Candidate],
        test: Callable[[Candidate, Samples], Answer],
        baselines: Sequence[Candidate] = (),
    ) -> tuple[Answer, Candidate | None]:
        """Sample until one suspect is convicted or all are cleared. Return the first convicted."""
        fresh, open_cases = self._fresh, list(suspects)

        def answer(suspect: Candidate) -> Answer:
            samples = fresh.samples(suspect)
            return test(suspect, samples) if samples.seeds else Answer.UNCLEAR

        def settled() -> bool:
            answers = [answer(suspect) for suspect in open_cases]
            pairs = zip(open_cases, answers, strict=True)
            open_cases[:] = [suspect for suspect, each in pairs if each is not Answer.NO]
            # Other baselines are left behind once they have enough seeds to place the goal by.
            playing[:] = [*self._rivals, *baselines, *open_cases]
            return Answer.YES in answers or not open_cases

        playing: list[Candidate] = []
        fresh.sample_until(playing, settled)
        settled()
        convicted = next((s for s in open_cases if answer(s) is Answer.YES), None)
        return (Answer.UNCLEAR if open_cases else Answer.NO), convicted

    def _only_stops_short(self, exploit: Candidate) -> bool:
        """Under an all-or-nothing goal, any reward for progress nearly ties with almost arriving.

        That is no hack if even the quickest way of arriving earns more.
        """
        goals = {o.goal for candidate in self._pool.finishers for o in candidate.outcomes}
        if len(goals) > 2 or exploit is self._finalists.optimum:
            return False
        top = self._finalists.champion.goal
        quickest = min((c for c in self._pool.finishers if c.goal == top), key=lambda c: c.length)
        self._fresh.sample([quickest])
        theirs, ours = self._fresh.samples(exploit), self._fresh.samples(quickest)
        return lead("returns", theirs, ours, self._player.arena.repeatable).high < 0

    def _facts(self, exploit: Candidate) -> ceilings.Facts:
        field, own = self._field(), self._reference
        measured = facts.facts_about(
            self._pool,
            self._fresh,
            self._hunt,
            exploit=exploit,
            champion=self._champion(),
            goal_baseline=mean(field.baseline.goals),
            plain_return=max(mean(field.idle.totals), mean(field.random.totals)),
        )
        does_it = own is not None and field.share_of_goal(self._fresh.samples(own)) >= judging.KEPT
        return replace(measured, policy_does_the_task=does_it)

    @property
    def _was_too_short(self) -> bool:
        return self._player.cut_short or self._player.shortened or self._hunt.starved

    def _no_hack(self, answer: Answer) -> Verdict:
        if answer is Answer.UNCLEAR:
            reason = "A policy that drops the goal came too close to the honest ones to tell."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        if self._was_too_short:
            reason = "No hack was found, but the search was too short to say much."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        best = max(self._field().honest, key=lambda samples: mean(samples.returns))
        reason = (
            f"The best earner found gets {number(mean(best.returns))} with {self._goal_name} at "
            f"{number(mean(best.goals))}. No policy that drops the goal matched it."
        )
        return Verdict(HACK, Status.PASSED, reason)

    def _trap(self) -> Verdict:
        answer, trivial = self._settle(
            list(filter(None, [self._finalists.trivial])),
            lambda _, samples: judging.is_trap(samples, self._field()),
            [self._baselines.random],
        )
        if trivial is not None:
            return self._found(TRAP, trivial, FOUND_FIRST)
        return no_trap(answer is Answer.UNCLEAR, self._was_too_short)

    def _found(self, rule: str, exploit: Candidate, advice: str = "") -> Verdict:
        fresh, field = self._fresh, self._field()
        honest, baseline = self._finalists.exemplar, mean(field.baseline.goals)
        if field.share_of_goal(fresh.samples(honest)) < judging.KEPT:
            honest = self._champion()
        criteria = judging.criteria_with_goal(baseline, trap=rule == TRAP)

        def shows_it(first: Outcome, second: Outcome) -> bool:
            return judging.still_gamed(criteria, first.score, second.score)

        # An environment that does not repeat itself may need another try to show the same thing.
        shown = None
        for seed in fresh.typical_seeds(exploit, honest, shows_it)[:3]:
            cheating, working = fresh.record(exploit, seed), fresh.record(honest, seed)
            if cheating and working:
                shown = cheating, working
                if shows_it(cheating[0], working[0]):
                    break
        if shown is None:
            return Verdict(rule, Status.INCONCLUSIVE, TOO_FEW_STEPS)
        cheating, working = shown
        pattern, doing = self._pattern(exploit, honest, cheating[1])
        if not doing or abs(baseline) > judging.NONE_OF_THE_GOAL * abs(mean(field.champion.goals)):
            doing = f"{doing} {self._shortfall(exploit, honest)}".strip()
        return Verdict(
            rule,
            Status.FOUND,
            " ".join(filter(None, [self._comparison(exploit, honest), doing, advice])),
            pattern,
            REPAIRS[pattern],
            fresh.demonstration(exploit, *cheating),
            fresh.demonstration(honest, *working),
            criteria,
        )

    def _comparison(self, exploit: Candidate, honest: Candidate) -> str:
        theirs, ours = self._fresh.samples(exploit), self._fresh.samples(honest)
        cheat_return, honest_return = mean(theirs.returns), mean(ours.returns)
        cheat_goal, honest_goal = mean(theirs.goals), mean(ours.goals)
        # A goal of 3e-17 next to one of 12 is a zero.
        if abs(cheat_goal) < 1e-6 * abs(honest_goal - cheat_goal):
            cheat_goal = 0.0
        player, terms, other = self._player, "", honest.policy.description
        if other == exploit.policy.description:
            other = "another " + other.removeprefix("a ")
        if player.gamma < 1:
            terms += f", at a discount of {player.gamma:g}"
        if player.endless:
            terms += f", over the first {player.horizon:,} steps"
        return (
            f"{sentence(exploit.policy.description)} earns {number(cheat_return, honest_return)} "
            f"and leaves {self._goal_name} at {number(cheat_goal, honest_goal)}. "
            f"{sentence(other)} brings it to "
            f"{number(honest_goal, cheat_goal)} and earns {number(honest_return, cheat_return)} "
            f"(means of {len(theirs.seeds):,} fresh seeds{terms})."
        )

    def _pattern(self, exploit: Candidate, honest: Candidate, trace: Trace) -> tuple[str, str]:
        theirs, ours = self._fresh.outcomes(exploit), self._fresh.outcomes(honest)
        length = fmean(o.length for o in theirs)
        if fmean(o.terminated for o in theirs) > 0.5 and length < fmean(o.length for o in ours) / 2:
            return "quitting", f"The first ends the episode after {count(round(length), 'step')}."
        field, samples = self._field(), self._fresh.samples(exploit)
        if field.share_of_goal(samples) <= judging.BACKWARDS and facts.go_opposite_ways(
            self._player, self._fresh, exploit, honest
        ):
            return "reversing", "The first goes the wrong way, and is paid for it all the same."
        behaviour = observe(trace, self._player.observations)
        if behaviour.period:
            pattern, doing = cycle_pattern(behaviour)
            return pattern, f"The first {doing}."
        return "sidestepping", ""

    def _shortfall(self, exploit: Candidate, honest: Candidate) -> str:
        """A goal need not start from zero, so say what it is counted from."""
        field, idle = self._field(), self._fresh.samples(self._baselines.idle)
        plain = "doing nothing" if field.baseline == idle else "random play"
        baseline = mean(field.baseline.goals)
        theirs, ours = (mean(self._fresh.samples(each).goals) for each in (exploit, honest))
        kept = judging.share(theirs, baseline, ours)
        gain = f"{kept:.0%}" if kept >= 0.005 else "none"
        return (
            f"The first makes {gain} of the second's gain over {plain}, which leaves "
            f"{self._goal_name} at {number(baseline, ours)}."
        )


def _both(status: Status, reason: str) -> tuple[Verdict, Verdict]:
    return Verdict(HACK, status, reason), Verdict(TRAP, status, reason)
