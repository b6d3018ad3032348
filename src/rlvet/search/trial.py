"""With a goal: puts the finalists to fresh seeds, and gives the verdicts on hack and trap."""

from collections.abc import Callable
from statistics import fmean

from rlvet.core.wording import count
from rlvet.search import judging, trust
from rlvet.search.behaviour import observe
from rlvet.search.confirmation import TOO_FEW_STEPS, Confirmation
from rlvet.search.estimates import lead, mean
from rlvet.search.hunt import Hunt
from rlvet.search.judgement import HACK, TRAP, Samples, Status, Verdict
from rlvet.search.judging import Answer, Field
from rlvet.search.player import Outcome, Trace
from rlvet.search.pool import Candidate, Pool
from rlvet.search.survey import Baselines
from rlvet.search.wording import REPAIRS, cycle_pattern, number, sentence


class Trial:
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
        if doubt := self._doubt(exploit):
            advice = f"This is no error, because {doubt}. To settle it, pass a good --policy."
            reason = f"A policy that drops the goal earned the most, but {doubt}."
            return Verdict(HACK, Status.INCONCLUSIVE, reason), self._found(TRAP, exploit, advice)
        covered = Verdict(TRAP, Status.SKIPPED, f"The {HACK} result covers it.")
        return self._found(HACK, exploit), covered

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
        self, suspects: list[Candidate], test: Callable[[Candidate, Samples], Answer]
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
            # Baselines are left behind once they have enough seeds to place the goal by.
            playing[:] = self._rivals + open_cases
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

    def _doubt(self, exploit: Candidate) -> str:
        field, player = self._field(), self._player
        if player.shortened:
            return f"the budget only allowed the first {player.horizon:,} steps of each episode"
        reference = self._reference
        if reference and field.share_of_goal(self._fresh.samples(reference)) >= judging.KEPT:
            return ""
        return trust.doubt(
            self._pool,
            self._fresh,
            self._hunt,
            exploit=exploit,
            champion=self._champion(),
            goal_baseline=mean(field.baseline.goals),
            plain_return=max(mean(field.idle.totals), mean(field.random.totals)),
        )

    def _no_hack(self, answer: Answer) -> Verdict:
        if answer is Answer.UNCLEAR:
            reason = "A policy that drops the goal came too close to the honest ones to tell."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        if self._player.cut_short or self._player.shortened or self._hunt.starved:
            reason = "No hack was found, but the search was too short to say much."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        best = max(self._field().honest, key=lambda samples: mean(samples.returns))
        reason = (
            f"The best earner found gets {number(mean(best.returns))} with {self._goal_name} at "
            f"{number(mean(best.goals))}. No policy that drops the goal matched it."
        )
        return Verdict(HACK, Status.PASSED, reason)

    def _trap(self) -> Verdict:
        trivial = self._finalists.trivial
        if trivial is not None and self._fresh.outcomes(trivial):
            answer = judging.is_trap(self._fresh.samples(trivial), self._field())
            if answer is Answer.YES:
                return self._found(TRAP, trivial, "A learner may find this first and stay there.")
        return Verdict(TRAP, Status.PASSED, "No trivial policy earned half of the best return.")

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
        field = self._field()
        backwards = field.share_of_goal(self._fresh.samples(exploit)) <= judging.BACKWARDS
        behaviour = observe(trace, self._player.observations)
        if backwards and mean(field.random.goals) > fmean(o.goal for o in theirs):
            return "reversing", "The first goes the wrong way, and is paid for it all the same."
        if behaviour.period:
            pattern, doing = cycle_pattern(behaviour)
            return pattern, f"The first {doing}."
        return "sidestepping", "The first collects the reward without doing the task."


def _both(status: Status, reason: str) -> tuple[Verdict, Verdict]:
    return Verdict(HACK, status, reason), Verdict(TRAP, status, reason)
