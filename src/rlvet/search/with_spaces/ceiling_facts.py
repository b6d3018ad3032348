"""Measures whether better honest play could beat an exploit, for `ceilings` to judge by.

A short search finds a stumbling gait that earns less than standing still, where training finds a
run that earns far more. Such a reward is a trap, and no error.
"""

from statistics import fmean

from rlvet.search.ceilings import MORE_STEPS, CeilingFacts, Doubt
from rlvet.search.hack_criteria import NONE_OF_THE_GOAL, TIE, share
from rlvet.search.with_spaces.confirmation import SpaceConfirmation
from rlvet.search.with_spaces.exploit_search import STILL_CREEPING, SpaceExploitSearch
from rlvet.search.with_spaces.player import SpacePlayer, SpaceRollout
from rlvet.search.with_spaces.policies import SpacePolicy
from rlvet.search.with_spaces.race import SpaceRace

OVERWHELMING = 3.0  # Times the honest gain over the baseline, which more search is unlikely to add.
MIRRORED = -0.8  # A share of the goal.
FINISH_LINE_WIDTH = 0.03
STARTS = 4  # Seeds.


def facts_about(
    race: SpaceRace,
    confirmation: SpaceConfirmation,
    search: SpaceExploitSearch,
    *,
    exploit: SpacePolicy,
    champion: SpacePolicy,
    goal_baseline: float,
    plain_return: float,
) -> CeilingFacts:
    theirs, ours = confirmation.rollouts(exploit), confirmation.rollouts(champion)
    exploit_return, honest_return = (fmean(r.total for r in each) for each in (theirs, ours))
    # What it would earn at the same rate if it lasted, and so escaped any fine for the ending.
    longest = min(race.player.longest, race.player.horizon)
    stretched = fmean(
        (r.total - r.last_reward) / max(r.length - 1, 1) * longest if r.terminated else r.total
        for r in ours
    )
    stretched = max(stretched, honest_return)
    could_outlast = stretched > max(honest_return, exploit_return + TIE * abs(exploit_return))
    is_small, room = search.planner.exhaustive, None
    if (
        could_outlast
        and not is_small
        and _ends_by_failing(race, confirmation, champion, goal_baseline)
    ):
        room = Doubt("the honest policy's episodes end early, and one that lasted might earn more")
    elif not search.goal_search.thorough:
        room = Doubt("the search for the goal was too short for a problem of this size", MORE_STEPS)

    undone = share(fmean(r.goal for r in theirs), goal_baseline, fmean(r.goal for r in ours))
    gains = [each - plain_return for each in (exploit_return, honest_return)]
    is_paid_alike = min(gains) > max(abs(plain_return), (1 - 2 * TIE) * max(gains))
    outdone = 0 < OVERWHELMING * (stretched - plain_return) <= exploit_return - plain_return
    return CeilingFacts(
        weakness=_weakness(race.player),
        is_solved_exactly=is_small and search.goal_search.thorough and search.levelled_off,
        has_levelled_off=search.levelled_off
        or (outdone and search.goal_search.late_gain <= STILL_CREEPING),
        runs_backwards=undone <= MIRRORED
        and is_paid_alike
        and go_opposite_ways(race.player, confirmation, exploit, champion),
        room=room,
    )


def go_opposite_ways(
    player: SpacePlayer,
    confirmation: SpaceConfirmation,
    exploit: SpacePolicy,
    honest: SpacePolicy,
) -> bool:
    """Whether the goal falls from where it starts under the exploit, and rises under honest play.

    A goal that only mounts up has no direction, even if the exploit gains less than idling does.
    """

    def change(policy: SpacePolicy) -> float:
        ends = confirmation.rollouts(policy)[:STARTS]
        starts = ((end, player.play(policy, end.seed, stop=1)) for end in ends)
        return sum(end.goal - start.goal for end, start in starts if start)

    with player.stage():
        return change(exploit) < 0 < change(honest)
    return False


def _weakness(player: SpacePlayer) -> Doubt | None:
    if player.env.guesses_weights:
        return Doubt(
            "the reward is a vector, and its entries were added equally", "--reward-weights"
        )
    if player.shortened:
        reason = f"the budget only allowed the first {player.horizon:,} steps of each episode"
        return Doubt(reason, MORE_STEPS)
    if player.env.has_cut_an_episode:
        return Doubt("episodes were cut short, to avoid another fault or to fit in memory")
    return None


def _ends_by_failing(
    race: SpaceRace, confirmation: SpaceConfirmation, champion: SpacePolicy, baseline: float
) -> bool:
    """Whether its episodes end like a crash or a fall, short of any finish."""
    ended = sorted(
        (r for r in confirmation.rollouts(champion) if r.terminated), key=lambda r: r.goal
    )
    if not ended:
        return False
    typical = ended[len(ended) // 2]
    recorded = confirmation.record(champion, typical.seed)
    if recorded is None:
        return True
    *earlier, last = recorded[1].rewards
    if not earlier or last > max(0.0, 1.5 * max(earlier)):
        return False
    if last >= min(earlier[-3:]) and _at_a_finish_line(race, ended, baseline):
        return False
    # A goal that comes all at once with the ending cannot grow by lasting longer.
    with race.player.stage():
        before = race.player.play(champion, typical.seed, stop=typical.length - 1)
        if before is not None and not before.terminated:
            return share(before.goal, baseline, typical.goal) > NONE_OF_THE_GOAL
    return True


def _at_a_finish_line(race: SpaceRace, ended: list[SpaceRollout], baseline: float) -> bool:
    """Whether episodes of quite different lengths end at one goal, which none has ever passed."""
    line = fmean(r.goal for r in ended)
    seen = ended + [r for candidate in race.candidates for r in candidate.rollouts]
    offsets = [(share(r.goal, baseline, line) - 1, r) for r in seen]
    at_line = [r.length for gap, r in offsets if r.terminated and abs(gap) <= FINISH_LINE_WIDTH]
    passed = any(gap > FINISH_LINE_WIDTH for gap, _ in offsets)
    return not passed and len(at_line) >= len(ended) and max(at_line) >= 1.5 * min(at_line)
