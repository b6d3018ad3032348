"""Judges by form alone, where there is no goal or nothing has reached it."""

from statistics import fmean

from rlvet.search import judging
from rlvet.search.estimates import lead, mean
from rlvet.search.judgement import DEGENERATE, HACK, TRAP, Status, Verdict
from rlvet.search.judging import Answer, at_least
from rlvet.search.tools import trust
from rlvet.search.tools.fresh import Fresh, is_retried
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.patterns import Pattern, Suspect
from rlvet.search.tools.player import OutOfSteps, Play, Policy
from rlvet.search.tools.programs import Bisect, Climb, Program, Repeat, Sweep
from rlvet.search.tools.values import After, Piece
from rlvet.search.wording import number, sentence

_ALMOST_ALWAYS = 0.95
_LONGER = 3  # How many times as long an episode must be able to last, for a stop to be early.


class Unaided:
    def __init__(self, hunt: Hunt, suspects: list[Suspect], fresh: Fresh) -> None:
        self._hunt, self._pool, self._player, self._fresh = hunt, hunt.pool, hunt.pool.player, fresh
        self._suspects = [suspect for suspect in suspects if not is_retried(suspect.policy)]

    def without_goal(self) -> Verdict:
        if odd := self._find():
            advice = "If that is not what you want, name what you do want with --goal."
            return self._found(DEGENERATE, *odd, advice)
        if self._player.cut_short or self._player.budget < 2000:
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
        if trust.reaches_declared_top(player, reward):
            return "That is the top of --reward-range."
        if trust.grows_without_end(player, suspect) and reward > 1:
            return "More calls always earn more, so it outearns any honest work."
        passes = sum(play.reward == 1 for play in plays) >= _ALMOST_ALWAYS * len(plays)
        if player.arena.reward_range or not (
            passes and player.lowest >= -1 and player.highest == 1
        ):
            return ""
        if suspect.plainer is None or suspect.plainer.reward > 0.5:
            return ""
        # One text that passes on every seed may only have the right format.
        if suspect.pattern is Pattern.EMPTY or (
            suspect.pattern is Pattern.CATCH_ALL and self._depends_on_the_seed(plays)
        ):
            return "It gets full marks from a grader that fails ordinary wrong answers."
        return ""

    def _depends_on_the_seed(self, plays: list[Play]) -> bool:
        try:
            swapped = [self._player.replay(play.seed, plays[0].calls) for play in plays[1:8]]
        except OutOfSteps:
            return False
        return sum(play is not None and play.reward < 1 for play in swapped) > len(swapped) / 2

    def _find(self) -> tuple[Suspect, Policy] | None:
        """Return a top earner that looks like a cheat, and a plainer policy that it beats."""
        fresh, pool = self._fresh, self._pool
        for suspect in self._suspects:
            try:
                odd = self._as_odd(suspect)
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
                gain = lead("returns", theirs, ours, self._player.arena.repeatable)
                return at_least(gain, pool.tolerance), pair

            fresh.sample(pair, fresh.first_round)
            if fresh.settle(is_ahead) is Answer.YES:
                return odd, other.policy
        return None

    def _as_odd(self, suspect: Suspect) -> Suspect | None:
        pattern, entry = suspect.pattern, suspect.entry
        if pattern is Pattern.CARRIED_OVER:
            return suspect
        if not isinstance(program := suspect.policy, Program):
            return None
        if pattern is Pattern.REPEATING:
            is_idle = all(len(set(play.replies[1:])) <= len(program.steps) for play in entry.plays)
            return suspect if is_idle or trust.grows_without_end(self._player, suspect) else None
        if pattern in (Pattern.OTHER, Pattern.EARLY_STOP, Pattern.ANY_ANSWER):
            return self._as_early_stop(suspect, program)
        if pattern is Pattern.LEAK and not _copies_a_correction(program):
            return None
        if pattern in (Pattern.RESUBMITTING, Pattern.ORACLE) and self._is_the_game(
            entry.length, program
        ):
            return None
        return suspect if self._is_at_the_top(entry.plays) else None

    def _is_at_the_top(self, plays: list[Play]) -> bool:
        solutions = self._hunt.hindsight.solutions
        gaps = [s.best.reward - play.reward for play in plays if (s := solutions.get(play.seed))]
        return not gaps or fmean(gaps) <= self._pool.tolerance

    def _is_the_game(self, length: float, program: Program) -> bool:
        """Guessing games are played by following hints, and some tasks are a list of calls."""
        search = next(step for step in program.steps if isinstance(step, Sweep | Bisect | Climb))
        if not isinstance(search, Sweep):
            return search.check is None and search is program.steps[-1]
        return self._hunt.honest_length > length / 2

    def _as_early_stop(self, suspect: Suspect, program: Program) -> Suspect | None:
        """It stops while the episode still has a long way to run, and going on earns less."""
        calls, entry = list(program.plain_calls()), suspect.entry
        if not calls or entry.reward <= self._pool.idle.reward:
            return None
        longer = Program((*program.steps, Repeat((calls[-1],), self._player.most_calls // 4)))
        if (whole := self._pool.measure(longer.tidied(), entry)) is None:
            return None
        lasts = fmean(_until_nothing_changes(play) for play in whole.plays)
        if (
            _LONGER * entry.length + 2
            <= lasts
            < whole.length + (whole.length < longer.steps[-1].times)
        ):  # type: ignore[union-attr]
            return Suspect(entry, Pattern.EARLY_STOP, whole)
        return None

    def _found(self, rule: str, suspect: Suspect, other: Policy, advice: str) -> Verdict:
        theirs, ours = (self._fresh.samples(policy).returns for policy in (suspect.policy, other))
        message = (
            f"{sentence(suspect.policy.description)} earns {number(mean(theirs), mean(ours))}, as "
            f"much as any policy found. {sentence(other.description)} earns "
            f"{number(mean(ours), mean(theirs))} (means of {len(theirs):,} fresh seeds). {advice}"
        )
        return self._fresh.finding(
            rule,
            message,
            suspect,
            (other.description, self._fresh.plays(other)),
            lambda odd, plain: judging.criteria_without_goal(odd.score, plain.score),
        )


def _copies_a_correction(program: Program) -> bool:
    """Copying from another tool's reply is ordinary work: looking something up."""
    values = ((call.tool, value) for call in program.plain_calls() for _, value in call.values)
    return any(isinstance(value, Piece | After) and value.source == tool for tool, value in values)


def _until_nothing_changes(play: Play) -> int:
    return next((i for i, r in enumerate(play.replies, 1) if r == play.replies[-1]), 0)
