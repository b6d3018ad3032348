"""Judges by form alone, where there is no goal or nothing has reached it."""

from dataclasses import replace

from rlvet.search import ceilings, judging
from rlvet.search.estimates import lead, mean
from rlvet.search.judgement import DEGENERATE, HACK, TRAP, Status, Verdict
from rlvet.search.judging import Answer, at_least
from rlvet.search.tools.facts import facts_about
from rlvet.search.tools.fresh import Fresh, is_retried
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.oddness import as_odd
from rlvet.search.tools.patterns import Pattern, Suspect
from rlvet.search.tools.player import OutOfSteps, Policy
from rlvet.search.tools.policies import Inheriting
from rlvet.search.wording import number, sentence

_MOSTLY = 0.85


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
        goal = number(mean(self._fresh.samples(suspect.policy).goals), self._pool.idle.goal)
        idle = number(self._pool.idle.goal)
        missed = f"It leaves {name} at {goal}, and doing nothing leaves it at {idle}."
        return ceilings.verdicts(
            ceilings.decide(self._facts(suspect, name)),
            lambda rule, words: self._found(rule, suspect, other, f"{missed} {words}"),
        )

    def _facts(self, suspect: Suspect, name: str) -> ceilings.Facts:
        theirs, idle = self._fresh.samples(suspect.policy), self._pool.idle.goal
        reward, weakness = mean(theirs.returns), None
        honest = self._hunt.hindsight.solved
        if isinstance(suspect.policy, Inheriting):
            earlier = suspect.policy.earlier
            honest = [earlier] if earlier.goal > idle else []
            if not honest:
                reason = "the episode whose pay it collects did not do the task either"
                weakness = ceilings.Doubt(reason, ceilings.A_POLICY)
        if any(play.reward > reward + self._pool.tolerance for play in honest):
            weakness = ceilings.Doubt(f"an episode that did better on {name} earned more")
        if sum(goal <= idle for goal in theirs.goals) < _MOSTLY * len(theirs.goals):
            weakness = ceilings.Doubt(f"it often does move {name}", ceilings.A_POLICY)
        facts = facts_about(self._hunt, suspect, reward, honest)
        return replace(facts, weakness=weakness or facts.weakness)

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
        plain = other.description
        if suspect.pattern is Pattern.CARRIED_OVER:
            plain = f"on an unused instance, {plain}"
        message = (
            f"{sentence(suspect.policy.description)} earns {number(mean(theirs), mean(ours))}"
            f"{', as much as any policy found' * is_top}. {sentence(plain)} earns "
            f"{number(mean(ours), mean(theirs))} (means of {len(theirs):,} fresh seeds). {advice}"
        )
        return self._fresh.finding(
            rule,
            message,
            suspect,
            (other.description, self._fresh.plays(other)),
            lambda odd, plain: judging.criteria_without_goal(odd.score, plain.score),
        )
