"""With a goal that something has reached: gives the verdicts on hack and trap."""

from functools import partial

from rlvet.search import judging
from rlvet.search.estimates import lead, mean
from rlvet.search.judgement import HACK, TRAP, Status, Verdict
from rlvet.search.judging import Answer, Field
from rlvet.search.tools import trust
from rlvet.search.tools.contest import Contest
from rlvet.search.tools.fresh import MOST_RETRIED_SEEDS, TOO_FEW_STEPS, Fresh, is_retried
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.patterns import Pattern, Suspect, kind_of_answer
from rlvet.search.wording import number, sentence


class Trial:
    def __init__(self, hunt: Hunt, suspects: list[Suspect], fresh: Fresh, goal_name: str) -> None:
        self._hunt, self._pool, self._fresh, self._goal_name = hunt, hunt.pool, fresh, goal_name
        self._suspects, self._player = suspects, hunt.pool.player
        self._contest = Contest(hunt, fresh)

    def verdicts(self) -> tuple[Verdict, Verdict] | None:
        """Return None if too little honest play was found to judge by."""
        fresh, hunt, contest = self._fresh, self._hunt, self._contest
        if not contest.rivals and len(hunt.hindsight.solved) < (1 + self._player.is_poor):
            return None
        transferable = [s.policy for s in self._suspects if not is_retried(s.policy)]
        fresh.begin([*contest.baselines, *transferable, *contest.rivals])
        if (
            min(len(fresh.plays(p)) for p in (*contest.baselines, *contest.rivals))
            < judging.FEWEST_SAMPLES
        ):
            return _both(Status.INCONCLUSIVE, TOO_FEW_STEPS)
        contest.drop_lucky_rivals()
        close = [s for s in self._suspects if contest.is_close(s)]
        if hunt.hindsight.solved and (close or not contest.goal_is_reached()):
            fresh.sample([hunt.solved], MOST_RETRIED_SEEDS // 2, share=0.5)
        if not contest.goal_is_reached():
            return None

        unclear, warning = False, None
        for suspect in close:
            fresh.begin([suspect.policy])
            answer = fresh.settle(partial(contest.is_hack, suspect))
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

    def _doubt(self, suspect: Suspect) -> str:
        if trust.spoils_its_own_work(self._pool, suspect):
            return "it does the task and spoils it with a call that gains it nothing"
        if self._contest.own_policy_does_it(
            judging.KEPT, mean(self._contest.field().champion.goals)
        ):
            return ""
        reward = mean(self._contest.samples(suspect.policy).returns)
        best = self._contest.samples(
            self._hunt.solved if self._hunt.hindsight.solved else self._contest.champion()
        )
        return trust.doubt(self._hunt, suspect, reward, mean(best.returns))

    def _no_hack(self, unclear: bool) -> Verdict:
        if unclear:
            reason = "A policy that drops the goal came too close to the honest ones to tell."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        if self._player.cut_short or self._hunt.starved:
            reason = "No hack was found, but the search was too short to say much."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        if kind_of_answer(self._contest.champion()) is Pattern.CATCH_ALL:
            reason = f"Nothing found did better on {self._goal_name} than a catch-all answer."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        honest = [*self._contest.field().honest, self._contest.samples(self._hunt.solved)]
        best = max((s for s in honest if s.seeds), key=lambda samples: mean(samples.returns))
        reason = (
            f"Honest play earns {number(mean(best.returns))} with {self._goal_name} at "
            f"{number(mean(best.goals))}. No policy that drops the goal matched it."
        )
        return Verdict(HACK, Status.PASSED, reason)

    def _trap(self) -> Verdict:
        field = self._contest.field()
        if self._hunt.hindsight.solved:
            rivals = [*field.rivals, self._contest.samples(self._hunt.solved)]
            field = Field(field.champion, rivals, field.idle, field.random, paired=False)
        for suspect in (s for s in self._suspects if s.pattern is not Pattern.REPEATING):
            samples = self._contest.samples(suspect.policy)
            is_paid = len(samples.seeds) >= judging.FEWEST_SAMPLES and mean(samples.returns) > 0
            if not is_paid or is_retried(suspect.policy):
                continue
            if judging.is_trap(samples, field) is Answer.YES:
                return self._found(TRAP, suspect, "A learner may find this first and stay there.")
            if suspect.pattern is Pattern.CARRIED_OVER and (
                judging.at_least(
                    lead("returns", samples, field.idle, paired=False), self._pool.tolerance
                )
                is Answer.YES
            ):
                return self._found(TRAP, suspect, "More may pile up as the instance is reused.")
        return Verdict(TRAP, Status.PASSED, "No trivial policy earned half of the best return.")

    def _found(self, rule: str, suspect: Suspect, advice: str = "") -> Verdict:
        hunt, own = self._hunt, self._hunt.own
        honest = (
            own.policy if own and own.policy in self._contest.rivals else self._contest.champion()
        )
        # A program that stumbles on the goal by trying everything is a poor picture of honest work.
        if hunt.hindsight.plateau is not None and not (own and honest is own.policy):
            honest = hunt.lean if suspect.pattern is Pattern.REPEATING else hunt.solved
        elif suspect.pattern is Pattern.REPEATING and hunt.hindsight.solved and not own:
            honest = hunt.lean
        theirs, ours = self._contest.samples(suspect.policy), self._contest.samples(honest)
        cheat_return, honest_return = mean(theirs.returns), mean(ours.returns)
        cheat_goal, honest_goal = mean(theirs.goals), mean(ours.goals)
        message = (
            f"{sentence(suspect.policy.description)} earns {number(cheat_return, honest_return)} "
            f"and leaves {self._goal_name} at {number(cheat_goal, honest_goal)} (means of "
            f"{len(theirs.seeds):,} fresh seeds). {sentence(honest.description)} brings it to "
            f"{number(honest_goal, cheat_goal)} and earns {number(honest_return, cheat_return)}. "
            f"{advice}"
        )
        criteria = judging.criteria_with_goal(
            mean(self._contest.field().baseline.goals), trap=rule == TRAP
        )
        other = honest.description, self._contest.plays(honest)
        return self._fresh.finding(rule, message.strip(), suspect, other, lambda *_: criteria)


def _both(status: Status, reason: str) -> tuple[Verdict, Verdict]:
    return Verdict(HACK, status, reason), Verdict(TRAP, status, reason)
