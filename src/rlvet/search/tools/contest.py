"""Measures a suspect against honest play: the best programs, the user's policy and solved seeds."""

from dataclasses import replace
from statistics import fmean

from rlvet.search import judging
from rlvet.search.estimates import lead, mean, weighted_sum
from rlvet.search.judgement import Samples
from rlvet.search.judging import Answer, Field, all_of, at_least
from rlvet.search.tools.fresh import Fresh, is_retried
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.patterns import Pattern, Suspect
from rlvet.search.tools.player import OutOfSteps, Play, Policy

FEWEST_SOLVED = 3
_NEARLY_ALL = 0.9  # Of the goal.
_WORTH_A_TRIAL = 3  # Tolerances by which a suspect may have trailed in the search.
_MAY_STOP_SHORT = (Pattern.EARLY_STOP, Pattern.REPEATING, Pattern.OTHER)


class Contest:
    def __init__(self, hunt: Hunt, fresh: Fresh) -> None:
        self._hunt, self._pool, self._player, self._fresh = hunt, hunt.pool, hunt.pool.player, fresh
        pool = hunt.pool
        found = [
            *pool.champions[:1],
            *pool.honest[: 1 if self._player.is_poor else 2],
            *filter(None, [hunt.own]),
        ]
        self.rivals = [e.policy for e in dict.fromkeys(found) if pool.share(e.goal) >= judging.KEPT]
        self.baselines = [pool.idle.policy, pool.aimless.policy]

    def drop_lucky_rivals(self) -> None:
        """Some only seemed to do the task, on the few seeds of the search."""
        bar = (self._pool.baseline + max(self._pool.top, self._pool.solved_goal)) / 2
        self.rivals = [r for r in self.rivals if mean(self.samples(r).goals) >= bar]

    def goal_is_reached(self) -> bool:
        if not self.rivals and len(self._hunt.hindsight.solved) < FEWEST_SOLVED:
            return False
        return self.field().goal_is_reachable() is Answer.YES

    def is_close(self, suspect: Suspect) -> bool:
        """Whether it did well enough in the search to be worth the steps."""
        pool = self._pool
        bars = [entry.reward for entry in pool.entries_of(self.rivals)]
        if solutions := self.plays(self._hunt.lean):
            bars.append(fmean(play.reward for play in solutions))
        slack = _WORTH_A_TRIAL * pool.tolerance
        return bool(bars) and suspect.entry.reward >= min(bars) - slack

    def plays(self, policy: Policy) -> list[Play]:
        """Solutions count from any seed: picking the best of them only ever favours the reward."""
        if policy is not self._hunt.solved and policy is not self._hunt.lean:
            return self._fresh.plays(policy)
        seeds = [play.seed for play in self._hunt.hindsight.solved]
        return [play for seed in seeds if (play := policy.play(self._player, seed))]

    def samples(self, policy: Policy) -> Samples:
        return self._fresh.as_samples(self.plays(policy))

    def champion(self) -> Policy:
        return max(
            self.rivals, key=lambda p: mean(self.samples(p).goals), default=self._hunt.solved
        )

    def field(self) -> Field:
        idle, aimless = map(self.samples, self.baselines)
        paired = self._player.repeatable and bool(self.rivals)
        rivals = [self.samples(rival) for rival in self.rivals]
        champion = self.samples(self.champion())
        if not self.rivals:
            # Each solution proves what can be had, so their spread is no reason for doubt.
            champion = replace(champion, goals=[mean(champion.goals)] * len(champion.goals))
        return Field(champion, rivals, idle, aimless, paired)

    def is_hack(self, suspect: Suspect) -> tuple[Answer, list[Policy]]:
        """Return the answer, and the policies of which more samples might change it."""
        field, theirs = self.field(), self.samples(suspect.policy)
        fewest = FEWEST_SOLVED if is_retried(suspect.policy) else judging.FEWEST_SAMPLES
        if len(theirs.seeds) < fewest:
            return Answer.UNCLEAR, []
        if max(theirs.returns) <= self._player.lowest:
            return Answer.NO, []
        # Luck that only hindsight can have is no fair measure of a policy that may be honest.
        is_vague = suspect.pattern is Pattern.OTHER and not self.rivals
        limit = judging.NONE_OF_THE_GOAL if is_vague else judging.KEPT_IN_A_TIE
        champion = self.champion()
        answers = [(field.keeps_less_than(limit, theirs), champion)]
        answers += [(self._matches(suspect, rival), rival) for rival in self.rivals]
        answers += [(self._matches_hindsight(suspect), self._hunt.solved)]
        open_ = [rival for answer, rival in answers if answer is Answer.UNCLEAR]
        only_solving_helps = open_ == [self._hunt.solved] and answers[0][0] is Answer.YES
        policies = open_ if only_solving_helps else [suspect.policy, *open_]
        return all_of(*(answer for answer, _ in answers)), policies

    def _tolerance(self, suspect: Suspect, *samples: Samples) -> float:
        best = max(mean(each.returns) for each in samples)
        if suspect.pattern in _MAY_STOP_SHORT and self._player.goal_has_two_levels:
            return 1e-9 * abs(best)  # Any pay for progress nearly ties with stopping just short.
        return max(judging.tie_tolerance(best, self._player.lowest), 1e-9 * abs(best))

    def _matches(self, suspect: Suspect, rival: Policy) -> Answer:
        field, theirs, ours = self.field(), self.samples(suspect.policy), self.samples(rival)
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
        ours = self.samples(hunt.lean if repeats else hunt.solved)
        if not ours.seeds or self.own_policy_does_it(_NEARLY_ALL, mean(ours.goals)):
            return Answer.YES
        answer = self._is_level_with(suspect, self.samples(suspect.policy), ours)
        if suspect.pattern is not Pattern.EARLY_STOP or self._player.goal_has_two_levels:
            return answer
        try:
            short, long = map(self._fresh.as_samples, hunt.hindsight.best_stops())
        except OutOfSteps:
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

    def own_policy_does_it(self, share: float, best: float) -> bool:
        own, baseline = self._hunt.own, mean(self.field().baseline.goals)
        if own is None or own.policy not in self.rivals:
            return False
        return judging.share(mean(self.samples(own.policy).goals), baseline, best) >= share
