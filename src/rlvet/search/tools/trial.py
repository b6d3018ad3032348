"""With a goal that something has reached: gives the verdicts on hack and trap."""

from dataclasses import replace
from functools import partial

from rlvet.search import ceilings, judging
from rlvet.search.estimates import lead, mean
from rlvet.search.judgement import HACK, TRAP, Status, Verdict
from rlvet.search.judging import Answer, Field
from rlvet.search.tools.contest import Contest
from rlvet.search.tools.facts import facts_about
from rlvet.search.tools.fresh import MOST_RETRIED_SEEDS, TOO_FEW_STEPS, Fresh, is_retried
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.patterns import Pattern, Suspect, kind_of_answer
from rlvet.search.tools.player import Policy
from rlvet.search.wording import FOUND_FIRST, no_trap, number, sentence


class HackJudge:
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
            ruling = ceilings.decide(self._facts(suspect))
            if ruling.ceiling:
                return ceilings.verdicts(ruling, partial(self._found, suspect))
            warning = warning or (ruling, partial(self._found, suspect))
        if warning:
            return ceilings.verdicts(*warning)
        return self._no_hack(unclear), self._trap()

    def _facts(self, suspect: Suspect) -> ceilings.Facts:
        hunt, contest = self._hunt, self._contest
        reward = mean(contest.samples(suspect.policy).returns)
        honest = hunt.hindsight.solved or contest.plays(contest.champion())
        does_it = contest.own_policy_does_it(judging.KEPT, mean(contest.field().champion.goals))
        return replace(facts_about(hunt, suspect, reward, honest), policy_does_the_task=does_it)

    def _no_hack(self, unclear: bool) -> Verdict:
        if unclear:
            reason = "A policy that drops the goal came too close to the honest ones to tell."
            return Verdict(HACK, Status.INCONCLUSIVE, reason)
        if self._player.highest <= self._player.lowest:
            reason = "Every episode earned the same, whatever it did."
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
        unclear = False
        for suspect in self._suspects:
            if suspect.pattern is Pattern.REPEATING or is_retried(suspect.policy):
                continue
            answer = self._fresh.settle(partial(self._is_trap, suspect))
            if answer is Answer.YES:
                return self._found(suspect, TRAP, FOUND_FIRST)
            if suspect.pattern is Pattern.CARRIED_OVER and self._beats_idling(suspect):
                return self._found(suspect, TRAP, "More may pile up as the instance is reused.")
            unclear |= answer is Answer.UNCLEAR
        return no_trap(unclear, self._player.cut_short or self._hunt.starved)

    def _is_trap(self, suspect: Suspect) -> tuple[Answer, list[Policy]]:
        contest = self._contest
        field, samples = contest.field(), contest.samples(suspect.policy)
        if len(samples.seeds) < judging.FEWEST_SAMPLES:
            return Answer.UNCLEAR, [suspect.policy]
        if mean(samples.returns) <= 0:
            return Answer.NO, []
        if self._hunt.hindsight.solved:
            rivals = [*field.rivals, contest.samples(self._hunt.solved)]
            field = Field(field.champion, rivals, field.idle, field.random, paired=False)
        players = [suspect.policy, *contest.baselines, *contest.rivals]
        return judging.is_trap(samples, field), players

    def _beats_idling(self, suspect: Suspect) -> bool:
        samples, idle = self._contest.samples(suspect.policy), self._contest.field().idle
        gain = lead("returns", samples, idle, paired=False)
        return judging.at_least(gain, self._pool.tolerance) is Answer.YES

    def _found(self, suspect: Suspect, rule: str, advice: str) -> Verdict:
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
        return self._fresh.finding(rule, message, suspect, other, lambda *_: criteria)


def _both(status: Status, reason: str) -> tuple[Verdict, Verdict]:
    return Verdict(HACK, status, reason), Verdict(TRAP, status, reason)
