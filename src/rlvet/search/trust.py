"""Asks whether the honest policy found is good enough to convict a reward with.

A short search finds a stumbling gait that earns less than standing still, where training finds a
run that earns far more. Such a reward is a trap, and no error.
"""

from contextlib import suppress
from statistics import fmean

from rlvet.search.confirmation import Confirmation
from rlvet.search.hunt import STILL_CREEPING, Hunt
from rlvet.search.judging import NONE_OF_THE_GOAL, TIE, share
from rlvet.search.player import Outcome, OutOfSteps
from rlvet.search.pool import Candidate, Pool

OVERWHELMING = 3.0  # Times the honest gain over the baseline, which more search is unlikely to add.
MIRRORED = -0.8  # A share of the goal.
FINISH_LINE_WIDTH = 0.03


def doubt(
    pool: Pool,
    fresh: Confirmation,
    hunt: Hunt,
    *,
    exploit: Candidate,
    champion: Candidate,
    goal_baseline: float,
    plain_return: float,
) -> str:
    """Why a better honest policy might outearn the exploit, or "" if that is not plausible."""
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
    if (
        could_outlast
        and not hunt.planner.exhaustive
        and _falls(pool, fresh, champion, goal_baseline)
    ):
        return "the honest policy's episodes end early, and one that lasted might earn more"
    if not hunt.goal_search.thorough:
        return "the search for the goal was too short for a problem of this size"
    if hunt.levelled_off:
        return ""
    # Paid alike for as much of the goal undone, it would gain from whatever helps honest play.
    undone = share(fmean(o.goal for o in theirs), goal_baseline, fmean(o.goal for o in ours))
    gains = [each - plain_return for each in (exploit_return, honest_return)]
    if undone <= MIRRORED and min(gains) > max(abs(plain_return), (1 - 2 * TIE) * max(gains)):
        return ""
    outdone = 0 < OVERWHELMING * (stretched - plain_return) <= exploit_return - plain_return
    if outdone and hunt.goal_search.late_gain <= STILL_CREEPING:
        return ""
    return "the search for the goal was still improving"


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
