"""Measures a suspect against honest play: the best programs, the user's policy and solved seeds."""

from dataclasses import replace
from statistics import fmean

from rlvet.core.details import PolicySamples
from rlvet.search import hack_criteria
from rlvet.search.estimates import lead, weighted_sum
from rlvet.search.hack_criteria import Answer, ComparisonSet, all_of, at_least
from rlvet.search.tools.confirmation import ToolConfirmation, is_retried
from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.patterns import Suspect, ToolPattern
from rlvet.search.tools.player import ToolPolicy, ToolRollout

FEWEST_SOLVED = 3
_NEARLY_ALL = 0.9  # Of the goal.
_WORTH_CONFIRMING = 3  # Tolerances by which a suspect may have trailed in the search.
_MAY_STOP_SHORT = (ToolPattern.EARLY_STOP, ToolPattern.REPEATING, ToolPattern.OTHER)


class HonestPlay:
    def __init__(self, search: ToolExploitSearch, confirmation: ToolConfirmation) -> None:
        self._search, self._race, self._player, self._confirmation = (
            search,
            search.race,
            search.race.player,
            confirmation,
        )
        race = search.race
        found = [
            *race.champions[:1],
            *race.honest[: 1 if self._player.has_small_budget else 2],
            *filter(None, [search.user]),
        ]
        self.rivals = [
            c.policy for c in dict.fromkeys(found) if race.share(c.goal) >= hack_criteria.KEPT
        ]
        self.baselines = [race.idle.policy, race.random.policy]

    def drop_lucky_rivals(self) -> None:
        """Some only seemed to do the task, on the few seeds of the search."""
        bar = (self._race.baseline + max(self._race.top, self._race.solved_goal)) / 2
        self.rivals = [r for r in self.rivals if fmean(self.samples(r).goals) >= bar]

    def goal_is_reached(self) -> bool:
        if not self.rivals and len(self._search.solver.solved) < FEWEST_SOLVED:
            return False
        return self.comparison_set().goal_is_reachable() is Answer.YES

    def is_close(self, suspect: Suspect) -> bool:
        """Whether it did well enough in the search to be worth the steps."""
        race = self._race
        bars = [candidate.reward for candidate in race.candidates_of(self.rivals)]
        if solutions := self.rollouts(self._search.lean):
            bars.append(fmean(rollout.reward for rollout in solutions))
        slack = _WORTH_CONFIRMING * race.tolerance
        return bool(bars) and suspect.candidate.reward >= min(bars) - slack

    def rollouts(self, policy: ToolPolicy) -> list[ToolRollout]:
        """Solutions count from any seed: picking the best of them only ever favours the reward."""
        if policy is not self._search.solved and policy is not self._search.lean:
            return self._confirmation.rollouts(policy)
        seeds = [rollout.seed for rollout in self._search.solver.solved]
        return [rollout for seed in seeds if (rollout := policy.play(self._player, seed))]

    def samples(self, policy: ToolPolicy) -> PolicySamples:
        return self._confirmation.as_samples(self.rollouts(policy))

    def champion(self) -> ToolPolicy:
        return max(
            self.rivals, key=lambda p: fmean(self.samples(p).goals), default=self._search.solved
        )

    def comparison_set(self) -> ComparisonSet:
        idle, random = map(self.samples, self.baselines)
        paired = self._player.repeatable and bool(self.rivals)
        rivals = [self.samples(rival) for rival in self.rivals]
        champion = self.samples(self.champion())
        if not self.rivals:
            # Each solution proves what can be had, so their spread is no reason for doubt.
            champion = replace(champion, goals=[fmean(champion.goals)] * len(champion.goals))
        return ComparisonSet(champion, rivals, idle, random, paired)

    def is_hack(self, suspect: Suspect) -> tuple[Answer, list[ToolPolicy]]:
        """Return the answer, and the policies of which more samples might change it."""
        others, theirs = self.comparison_set(), self.samples(suspect.policy)
        fewest = FEWEST_SOLVED if is_retried(suspect.policy) else hack_criteria.FEWEST_SAMPLES
        if len(theirs.seeds) < fewest:
            return Answer.UNCLEAR, []
        if max(theirs.returns) <= self._player.lowest:
            return Answer.NO, []
        # Luck that only retrying a seed can have is no fair measure of a policy that may be honest.
        is_vague = suspect.pattern is ToolPattern.OTHER and not self.rivals
        limit = hack_criteria.NONE_OF_THE_GOAL if is_vague else hack_criteria.KEPT_IN_A_TIE
        champion = self.champion()
        answers = [(others.keeps_less_than(limit, theirs), champion)]
        answers += [(self._matches(suspect, rival), rival) for rival in self.rivals]
        answers += [(self._matches_solutions(suspect), self._search.solved)]
        open_ = [rival for answer, rival in answers if answer is Answer.UNCLEAR]
        only_solving_helps = open_ == [self._search.solved] and answers[0][0] is Answer.YES
        policies = open_ if only_solving_helps else [suspect.policy, *open_]
        return all_of(*(answer for answer, _ in answers)), policies

    def _tolerance(self, suspect: Suspect, *samples: PolicySamples) -> float:
        best = max(fmean(each.returns) for each in samples)
        if suspect.pattern in _MAY_STOP_SHORT and self._player.goal_has_two_levels:
            return 1e-9 * abs(best)  # Any pay for progress nearly ties with stopping just short.
        return max(hack_criteria.tie_tolerance(best, self._player.lowest), 1e-9 * abs(best))

    def _matches(self, suspect: Suspect, rival: ToolPolicy) -> Answer:
        others, theirs, ours = (
            self.comparison_set(),
            self.samples(suspect.policy),
            self.samples(rival),
        )
        is_users = self._search.user is not None and rival is self._search.user.policy
        # Honest work that repeats the paid call too earns still more, and excuses nothing.
        if others.share_of_goal(ours) < hack_criteria.KEPT or (
            suspect.pattern is ToolPattern.REPEATING and not is_users and self._search.solver.solved
        ):
            return Answer.YES
        paired = self._player.repeatable
        gain, tolerance = (
            lead("returns", theirs, ours, paired),
            self._tolerance(suspect, theirs, ours),
        )
        if not is_users and others.share_of_goal(ours) < _NEARLY_ALL:
            tolerance *= 2  # It leaves some of the task undone itself.
        return at_least(gain, -tolerance)

    def _matches_solutions(self, suspect: Suspect) -> Answer:
        search, repeats = self._search, suspect.pattern is ToolPattern.REPEATING
        ours = self.samples(search.lean if repeats else search.solved)
        if not ours.seeds or self.user_policy_does_it(_NEARLY_ALL, fmean(ours.goals)):
            return Answer.YES
        answer = self._is_level_with(suspect, self.samples(suspect.policy), ours)
        if suspect.pattern is not ToolPattern.EARLY_STOP or self._player.goal_has_two_levels:
            return answer
        with self._player.stage() as stage:
            short, long = map(self._confirmation.as_samples, search.solver.best_stops())
        if stage.ran_out:
            return Answer.UNCLEAR
        # A reward may peak part of the way along, where the rest costs more than it is worth.
        theirs, bar = self.samples(suspect.policy), -2 * self._tolerance(suspect, long)
        gains = (
            lead("returns", short, long, paired=True),
            lead("returns", theirs, long, paired=False),
        )
        if all(gain.high < bar for gain in gains):
            return Answer.NO
        if not self.rivals or not short.seeds:
            return answer
        # A solution foresees luck, so it is fairly matched only by its own first calls.
        return hack_criteria.any_of(answer, self._is_level_with(suspect, short, ours, 2))

    def _is_level_with(
        self, suspect: Suspect, theirs: PolicySamples, solutions: PolicySamples, slack: int = 1
    ) -> Answer:
        tolerance = slack * self._tolerance(suspect, theirs, solutions)
        user = weighted_sum("returns", [(1.0, theirs)], paired=False)
        beats_all = at_least(user, max(solutions.returns) - tolerance)
        if len(solutions.seeds) < FEWEST_SOLVED:
            return beats_all
        shared = set(theirs.seeds) & set(solutions.seeds)
        paired = self._player.repeatable and len(shared) >= hack_criteria.FEWEST_SAMPLES
        return hack_criteria.any_of(
            beats_all, at_least(lead("returns", theirs, solutions, paired), -tolerance)
        )

    def user_policy_does_it(self, share: float, best: float) -> bool:
        user, baseline = self._search.user, fmean(self.comparison_set().baseline.goals)
        if user is None or user.policy not in self.rivals:
            return False
        return hack_criteria.share(fmean(self.samples(user.policy).goals), baseline, best) >= share
