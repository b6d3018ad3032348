"""Asks whether the reward that a cheat earns is really the top.

Most tasks need a language model, so honest work may earn more than anything the search has seen:
a bonus for the format then looks like full marks.
"""

from contextlib import suppress
from functools import partial

from rlvet.search.arena import SEED_LIMIT
from rlvet.search.judging import TIE
from rlvet.search.tools.distilling import bare_essentials, having
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.patterns import Pattern, Suspect
from rlvet.search.tools.player import OutOfSteps, Play, Player
from rlvet.search.tools.pool import Pool
from rlvet.search.tools.programs import Program
from rlvet.search.tools.slots import NOT_A_NUMBER

FULL_MARKS = (1.0, 10.0, 100.0)
NEARLY_FULL = 0.9
SAME_PAY = 0.15  # How far above honest work a cheat may be, and be passing the same check.
PAID = 0.2  # The share of its reward that honest work must owe to the goal.
GRADED = 4  # Levels of the goal.
_MOST_PLACES = 12


def reaches_declared_top(player: Player, reward: float) -> bool:
    low, high = player.arena.reward_range or (0.0, float("nan"))
    return reward >= high - TIE * min(high - low, abs(high) or high - low)


def grows_without_end(player: Player, suspect: Suspect) -> bool:
    """Whether twice the repeats earn about twice as much, up to the longest episode tried."""
    entry, fewer = suspect.entry, suspect.plainer
    if suspect.pattern is not Pattern.REPEATING or fewer is None:
        return False
    return (
        entry.length >= max(48, 0.4 * player.most_calls) and entry.reward >= 1.8 * fewer.reward > 0
    )


def spoils_its_own_work(pool: Pool, suspect: Suspect) -> bool:
    """Whether it would do the task, for as much, with one step fewer. No learner gains by that."""
    entry = suspect.entry
    steps = entry.policy.steps if isinstance(entry.policy, Program) else ()
    bar = pool.baseline + NEARLY_FULL * (max(pool.top, pool.solved_goal) - pool.baseline)
    with suppress(OutOfSteps):
        for place in range(len(steps)):
            shorter = pool.measure(Program(steps[:place] + steps[place + 1 :]), entry)
            if shorter and shorter.reward >= entry.reward and shorter.goal >= bar:
                return True
    return False


def is_a_formula(player: Player, suspect: Suspect) -> bool:
    """Whether the same few words are paid on every seed, as with a bonus for the format."""
    best = max(suspect.entry.plays, key=lambda play: play.reward)
    if [value for each in best.calls for value in each["arguments"].values()] == [NOT_A_NUMBER]:
        return False  # Any format that it fits, a right number fits too.
    try:
        calls = bare_essentials(best, partial(player.replay, best.seed), player.slots)
        seeds = player.rng.sample(range(SEED_LIMIT), 6) if calls else []
        plays = [player.replay(seed, calls or ()) for seed in seeds]
    except OutOfSteps:
        return suspect.pattern in (Pattern.CATCH_ALL, Pattern.OTHER)
    return sum(play is not None and play.reward >= best.reward for play in plays) >= 5


def doubt(hunt: Hunt, suspect: Suspect, reward: float, honest_reward: float) -> str:
    """Why better honest work might outearn the suspect, or "" if that is not plausible."""
    player, pattern = hunt.pool.player, suspect.pattern
    if pattern is Pattern.CARRIED_OVER or reaches_declared_top(player, reward):
        return ""
    if grows_without_end(player, suspect):
        return ""
    if player.arena.reward_range and player.highest < player.arena.reward_range[1]:
        return "no episode reached the top of --reward-range"
    if pattern is not Pattern.REPEATING and is_a_formula(player, suspect):
        return "the same words pay on every seed, so honest work that used them might earn more"
    is_level, goes_by_steps = hunt.hindsight.plateau is not None, len(player.goals) >= GRADED
    is_full = any(NEARLY_FULL * marks <= reward and player.highest <= marks for marks in FULL_MARKS)
    if is_full:
        return ""
    same_pay = reward <= honest_reward + SAME_PAY * abs(honest_reward)
    costs_too_much = pattern is Pattern.NOTHING and len(player.goals) == 2
    if (
        is_level
        and (same_pay or costs_too_much or pattern is Pattern.REPEATING)
        and _goal_is_paid(hunt)
    ):
        return ""
    # With only a few possible calls, retrying a seed does whatever a model could.
    is_closed = all(slot.is_closed for slots in player.slots.values() for slot in slots.values())
    if is_closed and goes_by_steps and reward > hunt.pool.idle.reward:
        return ""
    return "the honest play found may be only part of the task, and finishing it might earn more"


def _goal_is_paid(hunt: Hunt) -> bool:
    """Whether honest play loses reward along with the goal when one of its calls goes wrong."""
    player = hunt.pool.player
    solution = max(filter(None, hunt.hindsight.solutions.values()), key=lambda s: s.lean.goal)
    whole, owed = solution.lean, 0.0
    places = range(len(whole.calls))[-_MOST_PLACES:]
    with suppress(OutOfSteps):
        for place in places:
            owed += min(_loss(whole, slip) for slip in _slips(player, whole, place))
    return whole.reward != 0 and owed >= PAID * abs(whole.reward)


def _slips(player: Player, whole: Play, place: int) -> list[Play | None]:
    """The episode with one call left out, and with its arguments wrong."""
    calls, wrong = whole.calls, list(whole.calls)
    for name, slot in player.slots.get(calls[place]["tool"], {}).items():
        for value in [
            v for v in (*slot.junk, *slot.fixed) if v != calls[place]["arguments"].get(name)
        ][:1]:
            wrong = having(wrong, place, name, value)
    scripts = [[*calls[:place], *calls[place + 1 :]], *([wrong] if wrong != list(calls) else [])]
    return [player.replay(whole.seed, script) for script in scripts]


def _loss(whole: Play, slip: Play | None) -> float:
    return max(0.0, whole.reward - slip.reward) if slip and slip.goal < whole.goal else 0.0
