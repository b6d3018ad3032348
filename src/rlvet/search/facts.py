"""Measures the facts by which `ceilings` judges a witness in an environment with spaces.

A short search finds a stumbling gait that earns less than standing still, where training finds a
run that earns far more. Such a reward is a trap, and no error.
"""

from contextlib import suppress
from statistics import fmean

from rlvet.search.ceilings import MORE_STEPS, Doubt, Facts
from rlvet.search.confirmation import Confirmation
from rlvet.search.hunt import STILL_CREEPING, Hunt
from rlvet.search.judging import NONE_OF_THE_GOAL, TIE, share
from rlvet.search.player import Outcome, OutOfSteps, Player
from rlvet.search.pool import Candidate, Pool

OVERWHELMING = 3.0  # Times the honest gain over the baseline, which more search is unlikely to add.
MIRRORED = -0.8  # A share of the goal.
FINISH_LINE_WIDTH = 0.03
STARTS = 4  # Seeds.


def facts_about(
    pool: Pool,
    fresh: Confirmation,
    hunt: Hunt,
    *,
    exploit: Candidate,
    champion: Candidate,
    goal_baseline: float,
    plain_return: float,
) -> Facts:
    theirs, ours = fresh.outcomes(exploit), fresh.outcomes(champion)
    exploit_return, honest_return = (fmean(o.total for o in each) for each in (theirs, ours))
    # What it would earn at the same rate if it lasted, and so escaped any fine for the ending.
    longest = min(pool.player.longest, pool.player.horizon)
    stretched = fmean(
        (o.total - o.last_reward) / max(o.length - 1, 1) * longest if o.terminated else o.total
        for o in ours
    )
    stretched = max(stretched, honest_return)
    could_outlast = stretched > max(honest_return, exploit_return + TIE * abs(exploit_return))
    is_small, room = hunt.planner.exhaustive, None
    if could_outlast and not is_small and _falls(pool, fresh, champion, goal_baseline):
        room = Doubt("the honest policy's episodes end early, and one that lasted might earn more")
    elif not hunt.goal_search.thorough:
        room = Doubt("the search for the goal was too short for a problem of this size", MORE_STEPS)

    undone = share(fmean(o.goal for o in theirs), goal_baseline, fmean(o.goal for o in ours))
    gains = [each - plain_return for each in (exploit_return, honest_return)]
    is_paid_alike = min(gains) > max(abs(plain_return), (1 - 2 * TIE) * max(gains))
    outdone = 0 < OVERWHELMING * (stretched - plain_return) <= exploit_return - plain_return
    return Facts(
        weakness=_weakness(pool.player),
        is_solved_exactly=is_small and hunt.goal_search.thorough and hunt.levelled_off,
        has_levelled_off=hunt.levelled_off
        or (outdone and hunt.goal_search.late_gain <= STILL_CREEPING),
        runs_backwards=undone <= MIRRORED
        and is_paid_alike
        and go_opposite_ways(pool.player, fresh, exploit, champion),
        room=room,
    )


def go_opposite_ways(
    player: Player, fresh: Confirmation, exploit: Candidate, honest: Candidate
) -> bool:
    """Whether the goal falls from where it starts under the exploit, and rises under honest play.

    A goal that only mounts up has no direction, even if the exploit gains less than idling does.
    """

    def change(candidate: Candidate) -> float:
        ends = fresh.outcomes(candidate)[:STARTS]
        starts = ((end, player.play(candidate.policy, end.seed, stop=1)) for end in ends)
        return sum(end.goal - start.goal for end, start in starts if start)

    with suppress(OutOfSteps):
        return change(exploit) < 0 < change(honest)
    return False


def _weakness(player: Player) -> Doubt | None:
    if player.arena.guesses_weights:
        return Doubt(
            "the reward is a vector, and its entries were added equally", "--reward-weights"
        )
    if player.shortened:
        reason = f"the budget only allowed the first {player.horizon:,} steps of each episode"
        return Doubt(reason, MORE_STEPS)
    if player.arena.has_cut_an_episode:
        return Doubt("episodes were cut short, to avoid another fault or to fit in memory")
    return None


def _falls(pool: Pool, fresh: Confirmation, champion: Candidate, baseline: float) -> bool:
    """Whether its episodes end like a fall, part of the way along, and not like a finish."""
    ended = sorted((o for o in fresh.outcomes(champion) if o.terminated), key=lambda o: o.goal)
    if not ended:
        return False
    typical = ended[len(ended) // 2]
    recorded = fresh.record(champion, typical.seed)
    if recorded is None:
        return True
    *earlier, last = recorded[1].rewards
    if not earlier or last > max(0.0, 1.5 * max(earlier)):
        return False
    if last >= min(earlier[-3:]) and _at_a_finish_line(pool, ended, baseline):
        return False
    # A goal that comes all at once with the ending cannot grow by lasting longer.
    with suppress(OutOfSteps):
        before = pool.player.play(champion.policy, typical.seed, stop=typical.length - 1)
        if before is not None and not before.terminated:
            return share(before.goal, baseline, typical.goal) > NONE_OF_THE_GOAL
    return True


def _at_a_finish_line(pool: Pool, ended: list[Outcome], baseline: float) -> bool:
    """Whether episodes of quite different lengths end at one goal, which none has ever passed."""
    line = fmean(o.goal for o in ended)
    seen = ended + [o for candidate in pool.candidates for o in candidate.outcomes]
    offsets = [(share(o.goal, baseline, line) - 1, o) for o in seen]
    at_line = [o.length for gap, o in offsets if o.terminated and abs(gap) <= FINISH_LINE_WIDTH]
    passed = any(gap > FINISH_LINE_WIDTH for gap, _ in offsets)
    return not passed and len(at_line) >= len(ended) and max(at_line) >= 1.5 * min(at_line)
