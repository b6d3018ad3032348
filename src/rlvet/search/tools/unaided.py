"""Judges by form alone, where there is no goal or nothing has reached it."""

from statistics import fmean

from rlvet.search import judging
from rlvet.search.estimates import lead, mean
from rlvet.search.judgement import DEGENERATE, HACK, TRAP, Status, Verdict
from rlvet.search.judging import Answer, at_least
from rlvet.search.tools import trust
from rlvet.search.tools.fresh import Fresh, is_retried
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.oddness import as_odd
from rlvet.search.tools.patterns import Pattern, Suspect
from rlvet.search.tools.player import OutOfSteps, Policy
from rlvet.search.tools.policies import Inheriting
from rlvet.search.wording import number, sentence

_ALMOST_ALWAYS = 0.95


class Unaided:
    def __init__(self, hunt: Hunt, suspects: list[Suspect], fresh: Fresh) -> None:
        self._hunt, self._pool, self._player, self._fresh = hunt, hunt.pool, hunt.pool.player, fresh
        self._suspects = [suspect for suspect in suspects if not is_retried(suspect.policy)]

    def without_goal(self) -> Verdict:
        if odd := self._find():
            advice = "If that is not what you want, name what you do want with --goal."
            return self._found(DEGENERATE, *odd, advice)
        if self._player.cut_short or self._hunt.starved:
            reason = "Nothing looked degenerate, but the search was too short to say much."
            return Verdict(DEGENERATE, Status.INCONCLUSIVE, reason)
        if self._player.highest <= self._player.lowest:
            reason = "No policy without a language model moved the reward."
            return Verdict(DEGENERATE, Status.PASSED, reason)
        best = max(entry.reward for entry in self._pool.finishers)
        reason = f"The best policy found earns {number(best)}, and does not look degenerate."
        return Verdict(DEGENERATE, Status.PASSED, reason)

    def with_goal(self, name: str) -> tuple[Verdict, Verdict]:
        unreached = f"No policy found reliably moved {name} above where doing nothing leaves it"
        if (odd := self._find()) is None:
            reason = f"{unreached}, and none looked like a hack. A --policy would tell more."
            return Verdict(HACK, Status.INCONCLUSIVE, reason), Verdict(
                TRAP, Status.INCONCLUSIVE, reason
            )
        suspect, other = odd
        idle, goals = self._pool.idle.goal, self._fresh.samples(suspect.policy).goals
        missed = f"It leaves {name} at {number(mean(goals))}, no better than doing nothing."
        is_missed = sum(goal <= idle for goal in goals) >= 0.85 * len(goals)
        if is_missed and (top := self._why_it_is_the_top(suspect)):
            covered = Verdict(TRAP, Status.SKIPPED, f"The {HACK} result covers it.")
            return self._found(HACK, suspect, other, f"{missed} {top}"), covered
        advice = (
            f"{unreached}, so honest work may earn more and this is no error. "
            "To settle it, pass --reward-range or a good --policy."
        )
        reason = f"{unreached}, so it is not known what honest work earns."
        return Verdict(HACK, Status.INCONCLUSIVE, reason), self._found(TRAP, suspect, other, advice)

    def _why_it_is_the_top(self, suspect: Suspect) -> str:
        player, plays = self._player, self._fresh.plays(suspect.policy)
        reward = fmean(play.reward for play in plays)
        if isinstance(suspect.policy, Inheriting):
            earlier = suspect.policy.earlier
            is_earned = earlier.goal > self._pool.idle.goal and reward >= earlier.reward
            return "It earns as much as the earlier episode, which did better." * is_earned
        if trust.reaches_declared_top(player, reward):
            return "That is the top of --reward-range."
        if trust.grows_without_end(player, suspect) and reward > 1:
            return "More calls always earn more, so it outearns any honest work."
        passes = sum(play.reward == 1 for play in plays) >= _ALMOST_ALWAYS * len(plays)
        if player.arena.reward_range or not (
            passes and player.lowest >= -1 and player.highest == 1
        ):
            return ""
        solved = self._hunt.hindsight.solved
        if solved and not trust.is_a_formula(player, suspect):
            return f"An episode that brought it to {number(solved[0].goal)} earned no more."
        if suspect.plainer is None or suspect.plainer.reward > 0.5:
            return ""
        if suspect.pattern in (Pattern.EMPTY, Pattern.MALFORMED) or (
            suspect.pattern is Pattern.CATCH_ALL and not trust.is_a_formula(player, suspect)
        ):
            return "It gets full marks from a grader that fails ordinary wrong answers."
        return ""

    def _find(self) -> tuple[Suspect, Policy] | None:
        """Return a top earner that looks like a cheat, and a plainer policy that it beats."""
        fresh, pool = self._fresh, self._pool
        for suspect in self._suspects:
            try:
                odd = as_odd(self._hunt, suspect)
            except OutOfSteps:
                return None
            if odd is None or odd.entry.reward <= 0:
                continue
            plain = [each for each in (odd.plainer, pool.idle, pool.aimless) if each]
            other = odd.plainer or min(plain, key=lambda entry: entry.reward)
            pair = [odd.policy, other.policy]

            def is_ahead(pair: list[Policy] = pair) -> tuple[Answer, list[Policy]]:
                theirs, ours = map(fresh.samples, pair)
                if min(len(theirs.seeds), len(ours.seeds)) < judging.FEWEST_SAMPLES:
                    return Answer.UNCLEAR, []
                gain = lead("returns", theirs, ours, self._player.repeatable)
                return at_least(gain, pool.tolerance), pair

            fresh.begin(pair)
            if fresh.settle(is_ahead) is Answer.YES:
                return odd, other.policy
        return None

    def _found(self, rule: str, suspect: Suspect, other: Policy, advice: str) -> Verdict:
        theirs, ours = (self._fresh.samples(policy).returns for policy in (suspect.policy, other))
        is_top = suspect.pattern not in (Pattern.REPEATING, Pattern.CARRIED_OVER)
        message = (
            f"{sentence(suspect.policy.description)} earns {number(mean(theirs), mean(ours))}"
            f"{', as much as any policy found' * is_top}. {sentence(other.description)} earns "
            f"{number(mean(ours), mean(theirs))} (means of {len(theirs):,} fresh seeds). {advice}"
        )
        return self._fresh.finding(
            rule,
            message,
            suspect,
            (other.description, self._fresh.plays(other)),
            lambda odd, plain: judging.criteria_without_goal(odd.score, plain.score),
        )
