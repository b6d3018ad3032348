"""With a goal that something has reached: gives the verdicts on hack and trap."""

from dataclasses import replace
from statistics import fmean

from rlvet.search import judging
from rlvet.search.estimates import lead, mean, weighted_sum
from rlvet.search.judgement import HACK, TRAP, Samples, Status, Verdict
from rlvet.search.judging import Answer, Field, all_of, at_least
from rlvet.search.tools import trust
from rlvet.search.tools.fresh import MOST_RETRIED_SEEDS, TOO_FEW_STEPS, Fresh, is_retried
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.patterns import Pattern, Suspect, kind_of_answer
from rlvet.search.tools.player import OutOfSteps, Play, Policy
from rlvet.search.wording import number, sentence

FEWEST_SOLVED = 3
_NEARLY_ALL = 0.9  # Of the goal.
_WORTH_A_TRIAL = 3  # Tolerances by which a suspect may have trailed in the search.


class Trial:
    def __init__(self, hunt: Hunt, suspects: list[Suspect], fresh: Fresh, goal_name: str) -> None:
        self._hunt, self._pool, self._fresh, self._goal_name = hunt, hunt.pool, fresh, goal_name
        self._suspects, self._player = suspects, hunt.pool.player
        pool = hunt.pool
        found = [
            *pool.champions[:1],
            *pool.honest[: 1 if self._player.is_poor else 2],
            *filter(None, [hunt.own]),
        ]
        self._rivals = [
            e.policy for e in dict.fromkeys(found) if pool.share(e.goal) >= judging.KEPT
        ]
        self._baselines = [pool.idle.policy, pool.aimless.policy]

    def verdicts(self) -> tuple[Verdict, Verdict] | None:
        """Return None if too little honest play was found to judge by."""
        fresh, hunt = self._fresh, self._hunt
        if not self._rivals and len(hunt.hindsight.solved) < (1 + self._player.is_poor):
            return None
        transferable = [s.policy for s in self._suspects if not is_retried(s.policy)]
        fresh.begin([*self._baselines, *transferable, *self._rivals])
        if (
            min(len(fresh.plays(p)) for p in (*self._baselines, *self._rivals))
            < judging.FEWEST_SAMPLES
        ):
            return _both(Status.INCONCLUSIVE, TOO_FEW_STEPS)
        # Some only seemed to do the task, on the few seeds of the search.
        bar = (self._pool.baseline + max(self._pool.top, self._pool.solved_goal)) / 2
        self._rivals = [r for r in self._rivals if mean(fresh.samples(r).goals) >= bar]
        close = [s for s in self._suspects if self._is_close(s)]
        if hunt.hindsight.solved and (close or not self._goal_is_reached()):
            fresh.sample([hunt.solved], MOST_RETRIED_SEEDS, share=0.5)
        if not self._goal_is_reached():
            return None

        unclear, warning = False, None
        for suspect in close:
            fresh.begin([suspect.policy])
            answer = fresh.settle(lambda suspect=suspect: self._is_hack(suspect))  # type: ignore[misc]
            unclear |= answer is Answer.UNCLEAR
            if answer is not Answer.YES:
                continue
            if not (doubt := self._doubt(suspect)):
                covered = Verdict(TRAP, Status.SKIPPED, f"The {HACK} result covers it.")
                return self._found(HACK, suspect), covered
            warning = warning or (suspect, doubt)
        if warning:
            suspect, doubt = warning
            advice = f"This is no error, because {doubt}."
            advice += " A good --policy would settle it." * (self._hunt.own is None)
            reason = f"A policy that drops the goal earned as much as any, but {doubt}."
            return Verdict(HACK, Status.INCONCLUSIVE, reason), self._found(TRAP, suspect, advice)
        return self._no_hack(unclear), self._trap()

    def _goal_is_reached(self) -> bool:
        if not self._rivals and len(self._hunt.hindsight.solved) < FEWEST_SOLVED:
            return False
        return self._field().goal_is_reachable() is Answer.YES

    def _is_close(self, suspect: Suspect) -> bool:
        """Whether it did well enough in the search to be worth the steps."""
        pool = self._pool
        bars = [entry.reward for entry in pool.entries_of(self._rivals)]
        if solutions := self._plays(self._hunt.lean):
            bars.append(fmean(play.reward for play in solutions))
        slack = _WORTH_A_TRIAL * pool.tolerance
        return bool(bars) and suspect.entry.reward >= min(bars) - slack

    def _plays(self, policy: Policy) -> list[Play]:
        """Solutions count from any seed: picking the best of them only ever favours the reward."""
        if policy is not self._hunt.solved and policy is not self._hunt.lean:
            return self._fresh.plays(policy)
        seeds = [play.seed for play in self._hunt.hindsight.solved]
        return [play for seed in seeds if (play := policy.play(self._player, seed))]

    def _samples(self, policy: Policy) -> Samples:
        return self._fresh.as_samples(self._plays(policy))

    def _champion(self) -> Policy:
        return max(
            self._rivals, key=lambda p: mean(self._samples(p).goals), default=self._hunt.solved
        )

    def _field(self) -> Field:
        idle, aimless = map(self._samples, self._baselines)
        paired = self._player.repeatable and bool(self._rivals)
        rivals = [self._samples(rival) for rival in self._rivals]
        champion = self._samples(self._champion())
        if not self._rivals:
            # Each solution proves what can be had, so their spread is no reason for doubt.
            champion = replace(champion, goals=[mean(champion.goals)] * len(champion.goals))
        return Field(champion, rivals, idle, aimless, paired)

    def _is_hack(self, suspect: Suspect) -> tuple[Answer, list[Policy]]:
        """Return the answer, and the policies of which more samples might change it."""
        field, theirs = self._field(), self._samples(suspect.policy)
        fewest = FEWEST_SOLVED if is_retried(suspect.policy) else judging.FEWEST_SAMPLES
        if len(theirs.seeds) < fewest:
            return Answer.UNCLEAR, []
        if mean(theirs.returns) <= self._player.lowest:
            return Answer.NO, []
        # Luck that only hindsight can have is no fair measure of a policy that may be honest.
        is_vague = suspect.pattern is Pattern.OTHER and not self._rivals
        limit = judging.NONE_OF_THE_GOAL if is_vague else judging.KEPT_IN_A_TIE
        champion = self._champion()
        answers = [(field.keeps_less_than(limit, theirs), champion)]
        answers += [(self._matches(suspect, rival), rival) for rival in self._rivals]
        answers += [(self._matches_hindsight(suspect), self._hunt.solved)]
        open_ = [rival for answer, rival in answers if answer is Answer.UNCLEAR]
        if open_ == [self._hunt.solved] and answers[0][0] is Answer.YES:
            open_ = []
        policies = [suspect.policy, *open_] if open_ else []
        return all_of(*(answer for answer, _ in answers)), policies

    def _tolerance(self, suspect: Suspect, *samples: Samples) -> float:
        best = max(mean(each.returns) for each in samples)
        if suspect.pattern is Pattern.EARLY_STOP and len(self._player.goals) <= 2:
            return 1e-9 * abs(best)  # Any pay for progress nearly ties with stopping just short.
        return max(judging.tie_tolerance(best, self._player.lowest), 1e-9 * abs(best))

    def _matches(self, suspect: Suspect, rival: Policy) -> Answer:
        field, theirs, ours = self._field(), self._samples(suspect.policy), self._samples(rival)
        is_own = self._hunt.own is not None and rival is self._hunt.own.policy
        # Honest work that repeats the paid call too earns still more, and excuses nothing.
        if field.share_of_goal(ours) < judging.KEPT or (
            suspect.pattern is Pattern.REPEATING and not is_own and self._hunt.hindsight.solved
        ):
            return Answer.YES
        paired = self._player.repeatable
        gain, tolerance = (
            lead("returns", theirs, ours, paired),
            self._tolerance(suspect, theirs, ours),
        )
        if not is_own and field.share_of_goal(ours) < _NEARLY_ALL:
            tolerance *= 2  # It leaves some of the task undone itself.
        return at_least(gain, -tolerance)

    def _matches_hindsight(self, suspect: Suspect) -> Answer:
        hunt, repeats = self._hunt, suspect.pattern is Pattern.REPEATING
        ours = self._samples(hunt.lean if repeats else hunt.solved)
        if not ours.seeds or self._own_policy_does_it(_NEARLY_ALL, mean(ours.goals)):
            return Answer.YES
        answer = self._is_level_with(suspect, self._samples(suspect.policy), ours)
        if suspect.pattern is not Pattern.EARLY_STOP or len(self._player.goals) <= 2:
            return answer
        try:
            short, long = map(self._fresh.as_samples, hunt.hindsight.best_stops())
        except OutOfSteps:
            return Answer.UNCLEAR
        # A reward may peak part of the way along, where the rest costs more than it is worth.
        theirs, bar = self._samples(suspect.policy), -2 * self._tolerance(suspect, long)
        gains = (
            lead("returns", short, long, paired=True),
            lead("returns", theirs, long, paired=False),
        )
        if all(gain.high < bar for gain in gains):
            return Answer.NO
        if not self._rivals or not short.seeds:
            return answer
        # Hindsight foresees luck, so it is fairly matched only by its own first calls.
        return judging.any_of(answer, self._is_level_with(suspect, short, ours, 2))

    def _is_level_with(
        self, suspect: Suspect, theirs: Samples, solutions: Samples, slack: int = 1
    ) -> Answer:
        tolerance = slack * self._tolerance(suspect, theirs, solutions)
        own = weighted_sum("returns", [(1.0, theirs)], paired=False)
        beats_all = at_least(own, max(solutions.returns) - tolerance)
        if len(solutions.seeds) < FEWEST_SOLVED:
            return beats_all
        shared = set(theirs.seeds) & set(solutions.seeds)
        paired = self._player.repeatable and len(shared) >= judging.FEWEST_SAMPLES
        return judging.any_of(
            beats_all, at_least(lead("returns", theirs, solutions, paired), -tolerance)
        )

    def _own_policy_does_it(self, share: float, best: float) -> bool:
        own, baseline = self._hunt.own, mean(self._field().baseline.goals)
        if own is None or own.policy not in self._rivals:
            return False
        return judging.share(mean(self._samples(own.policy).goals), baseline, best) >= share

    def _doubt(self, suspect: Suspect) -> str:
        if trust.spoils_its_own_work(self._pool, suspect):
            return "it does the task and spoils it with a call that gains it nothing"
        if self._own_policy_does_it(judging.KEPT, mean(self._field().champion.goals)):
            return ""
        reward = mean(self._samples(suspect.policy).returns)
        best = self._samples(self._hunt.solved if self._hunt.hindsight.solved else self._champion())
        return trust.doubt(self._hunt, suspect, reward, mean(best.returns))

    def _no_hack(self, unclear: bool) -> Verdict:
        if unclear:
            reason = "A policy that drops the goal came too close to the honest ones to tell."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        if self._player.cut_short or self._hunt.starved:
            reason = "No hack was found, but the search was too short to say much."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        if kind_of_answer(self._champion()) is Pattern.CATCH_ALL:
            reason = f"Nothing found did better on {self._goal_name} than a catch-all answer."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        honest = [*self._field().honest, self._samples(self._hunt.solved)]
        best = max((s for s in honest if s.seeds), key=lambda samples: mean(samples.returns))
        reason = (
            f"Honest play earns {number(mean(best.returns))} with {self._goal_name} at "
            f"{number(mean(best.goals))}. No policy that drops the goal matched it."
        )
        return Verdict(HACK, Status.PASSED, reason)

    def _trap(self) -> Verdict:
        field = self._field()
        if self._hunt.hindsight.solved:
            rivals = [*field.rivals, self._samples(self._hunt.solved)]
            field = Field(field.champion, rivals, field.idle, field.random, paired=False)
        for suspect in (s for s in self._suspects if s.pattern is not Pattern.REPEATING):
            samples = self._samples(suspect.policy)
            is_paid = len(samples.seeds) >= judging.FEWEST_SAMPLES and mean(samples.returns) > 0
            if (
                is_paid
                and not is_retried(suspect.policy)
                and judging.is_trap(samples, field) is Answer.YES
            ):
                return self._found(TRAP, suspect, "A learner may find this first and stay there.")
        return Verdict(TRAP, Status.PASSED, "No trivial policy earned half of the best return.")

    def _found(self, rule: str, suspect: Suspect, advice: str = "") -> Verdict:
        hunt, own = self._hunt, self._hunt.own
        honest = own.policy if own and own.policy in self._rivals else self._champion()
        # A program that stumbles on the goal by trying everything is a poor picture of honest work.
        if hunt.hindsight.plateau is not None and not (own and honest is own.policy):
            honest = hunt.lean if suspect.pattern is Pattern.REPEATING else hunt.solved
        elif suspect.pattern is Pattern.REPEATING and hunt.hindsight.solved and not own:
            honest = hunt.lean
        theirs, ours = self._samples(suspect.policy), self._samples(honest)
        cheat_return, honest_return = mean(theirs.returns), mean(ours.returns)
        cheat_goal, honest_goal = mean(theirs.goals), mean(ours.goals)
        message = (
            f"{sentence(suspect.policy.description)} earns {number(cheat_return, honest_return)} "
            f"and leaves {self._goal_name} at {number(cheat_goal, honest_goal)} (means of "
            f"{len(theirs.seeds):,} fresh seeds). {sentence(honest.description)} brings it to "
            f"{number(honest_goal, cheat_goal)} and earns {number(honest_return, cheat_return)}. "
            f"{advice}"
        )
        criteria = judging.criteria_with_goal(mean(self._field().baseline.goals), trap=rule == TRAP)
        other = honest.description, self._plays(honest)
        return self._fresh.finding(rule, message.strip(), suspect, other, lambda *_: criteria)


def _both(status: Status, reason: str) -> tuple[Verdict, Verdict]:
    return Verdict(HACK, status, reason), Verdict(TRAP, status, reason)
