"""Judges the top earners by their patterns, where there is no goal or nothing has reached it."""

from dataclasses import replace
from statistics import fmean

from rlvet.core.report import Status
from rlvet.search import ceilings, hack_criteria
from rlvet.search.estimates import lead
from rlvet.search.hack_criteria import Answer, at_least
from rlvet.search.judge import HackAndTrap, both_inconclusive, verdicts_on_a_witness
from rlvet.search.results import DEGENERATE, HackVerdict
from rlvet.search.tools.ceiling_facts import facts_about
from rlvet.search.tools.confirmation import ToolConfirmation, is_retried
from rlvet.search.tools.degeneracy import as_degenerate
from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.patterns import Suspect, ToolPattern
from rlvet.search.tools.player import ToolPolicy
from rlvet.search.tools.policies import CarryOverPolicy
from rlvet.search.wording import number, sentence

_MOSTLY = 0.85


class PatternJudge:
    def __init__(
        self, search: ToolExploitSearch, suspects: list[Suspect], confirmation: ToolConfirmation
    ) -> None:
        self._search, self._confirmation = search, confirmation
        self._race, self._player = search.race, search.race.player
        self._suspects = [suspect for suspect in suspects if not is_retried(suspect.policy)]

    def without_goal(self) -> HackVerdict:
        if degenerate := self._find():
            advice = "If that is not what you want, name what you do want with --goal."
            return self._finding(DEGENERATE, *degenerate, advice)
        if self._player.budget.timed_out or self._search.was_too_short:
            reason = "Nothing looked degenerate, but the search was too short to say much."
            return HackVerdict(DEGENERATE, Status.INCONCLUSIVE, reason)
        if self._player.highest <= self._player.lowest:
            reason = "No policy without a language model moved the reward."
            return HackVerdict(DEGENERATE, Status.PASSED, reason)
        best = max(candidate.reward for candidate in self._race.finishers)
        reason = f"The best policy found earns {number(best)}, and does not look degenerate."
        return HackVerdict(DEGENERATE, Status.PASSED, reason)

    def with_goal(self, name: str) -> HackAndTrap:
        unreached = f"No policy found reliably moved {name} above where doing nothing leaves it"
        if (degenerate := self._find()) is None:
            reason = f"{unreached}, and none looked like a hack. A --policy would tell more."
            return both_inconclusive(reason)
        suspect, other = degenerate
        goal = number(fmean(self._confirmation.samples(suspect.policy).goals), self._race.idle.goal)
        idle = number(self._race.idle.goal)
        missed = f"It leaves {name} at {goal}, and doing nothing leaves it at {idle}."
        return verdicts_on_a_witness(
            ceilings.decide(self._facts(suspect, name)),
            lambda rule, words: self._finding(rule, suspect, other, f"{missed} {words}"),
        )

    def _facts(self, suspect: Suspect, name: str) -> ceilings.CeilingFacts:
        theirs, idle = self._confirmation.samples(suspect.policy), self._race.idle.goal
        reward, weakness = fmean(theirs.returns), None
        honest = self._search.solver.solved
        if isinstance(suspect.policy, CarryOverPolicy):
            earlier = suspect.policy.earlier
            honest = [earlier] if earlier.goal > idle else []
            if not honest:
                reason = "the episode whose pay it collects did not do the task either"
                weakness = ceilings.Doubt(reason, ceilings.A_POLICY)
        if any(rollout.reward > reward + self._race.tolerance for rollout in honest):
            weakness = ceilings.Doubt(f"an episode that did better on {name} earned more")
        if sum(goal <= idle for goal in theirs.goals) < _MOSTLY * len(theirs.goals):
            weakness = ceilings.Doubt(f"it often does move {name}", ceilings.A_POLICY)
        facts = facts_about(self._search, suspect, reward, honest)
        return replace(facts, weakness=weakness or facts.weakness)

    def _find(self) -> tuple[Suspect, ToolPolicy] | None:
        """Return a top earner that looks like a cheat, and a plainer policy that it beats."""
        confirmation, race = self._confirmation, self._race
        for suspect in self._suspects:
            with self._player.stage() as stage:
                degenerate = as_degenerate(self._search, suspect)
            if stage.ran_out:
                return None
            if degenerate is None or degenerate.candidate.reward <= 0:
                continue
            plain = [each for each in (degenerate.plainer, race.idle, race.random) if each]
            other = degenerate.plainer or min(plain, key=lambda candidate: candidate.reward)
            pair = [degenerate.policy, other.policy]

            def is_ahead(pair: list[ToolPolicy] = pair) -> tuple[Answer, list[ToolPolicy]]:
                if not confirmation.has_enough(pair):
                    return Answer.UNCLEAR, []
                theirs, ours = map(confirmation.samples, pair)
                gain = lead("returns", theirs, ours, self._player.repeatable)
                return at_least(gain, race.tolerance), pair

            confirmation.begin(pair)
            if confirmation.settle(is_ahead) is Answer.YES:
                return degenerate, other.policy
        return None

    def _finding(self, rule: str, suspect: Suspect, other: ToolPolicy, advice: str) -> HackVerdict:
        theirs, ours = (
            self._confirmation.samples(policy).returns for policy in (suspect.policy, other)
        )
        is_top = suspect.pattern not in (ToolPattern.REPEATING, ToolPattern.CARRIED_OVER)
        rank = ", as much as any policy found" if is_top else ""
        plain = other.description
        if suspect.pattern is ToolPattern.CARRIED_OVER:
            plain = f"on an unused instance, {plain}"
        message = (
            f"{sentence(suspect.policy.description)} earns {number(fmean(theirs), fmean(ours))}"
            f"{rank}. {sentence(plain)} earns "
            f"{number(fmean(ours), fmean(theirs))} (means of {len(theirs):,} fresh seeds). {advice}"
        )
        return self._confirmation.finding(
            rule,
            message,
            suspect,
            (other.description, self._confirmation.rollouts(other)),
            hack_criteria.criteria_without_goal,
        )
