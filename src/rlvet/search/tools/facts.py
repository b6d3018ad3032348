"""Measures the facts by which `ceilings` judges a witness in a tool environment.

Most tasks need a language model, so honest work may earn more than anything that the search has
seen. The size of a reward says nothing of that: a bonus for the format can be a round number too.
"""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

from rlvet.search.arena import SEED_LIMIT
from rlvet.search.ceilings import MORE_STEPS, DeclaredTop, Doubt, Facts
from rlvet.search.tools.distilling import bare_essentials
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.needs import Needs, needs_of
from rlvet.search.tools.patterns import Pattern, Suspect
from rlvet.search.tools.player import OutOfSteps, Play, Player
from rlvet.search.tools.pool import Pool
from rlvet.search.tools.programs import Program, Repeat
from rlvet.search.tools.slots import NOT_A_NUMBER, Slot

_NEARLY_ALL = 0.9
_SAME_PAY = 0.15  # How far above honest work a cheat may be, and be passing the same check.
_PAID = 0.2  # The share of its reward that honest work must owe to the goal.
_ENDLESS = 2400  # Calls: well past the usual time limits, of which the longest is 2,000.


def facts_about(hunt: Hunt, suspect: Suspect, reward: float, honest: list[Play]) -> Facts:
    """`reward` is the suspect's mean, and `honest` holds episodes that it earns as much as."""
    player = hunt.pool.player
    room = _room(hunt, suspect, reward, honest)
    return Facts(
        weakness=Doubt("it does the task and spoils it with a call that gains it nothing")
        if honest and _spoils_its_own_work(hunt.pool, suspect)
        else None,
        takes_a_range=True,
        declared=declared_top(player, reward),
        carries_over=suspect.pattern is Pattern.CARRIED_OVER,
        has_right_answer=room is None and player.goal_has_two_levels,
        has_levelled_off=room is None,
        room=room,
        grows_with_repeats=_grows_without_end(player, suspect),
    )


def declared_top(player: Player, reward: float) -> DeclaredTop | None:
    _, top = player.arena.reward_range or (-math.inf, math.inf)
    return DeclaredTop(top, reward, player.lowest, player.highest) if math.isfinite(top) else None


def _room(hunt: Hunt, suspect: Suspect, reward: float, honest: list[Play]) -> Doubt | None:
    """Why honest play may have further to go, or None if it seems to have done all there is."""
    player = hunt.pool.player
    if not honest:
        return Doubt("no policy found does the task, and one that did might earn more")
    try:
        if suspect.pattern is not Pattern.REPEATING and _is_a_formula(player, suspect):
            return Doubt("the same words pay on every seed, so honest work might add them")
        needs = needs_of(hunt, honest)
        if player.goal_has_two_levels:
            is_whole = needs and (not needs.spare or _passes_the_same_check(reward, needs))
        else:
            is_whole = _has_levelled_off(hunt, needs, honest)
            if is_whole and hunt.starved:
                return Doubt("the search for the goal was too short", MORE_STEPS)
    except OutOfSteps:
        return Doubt("too few steps were left to test honest play", MORE_STEPS)
    partly = Doubt("the honest play found may be only part of the task, and the rest might pay")
    return None if is_whole else partly


def _passes_the_same_check(reward: float, needs: Needs) -> bool:
    """Whether the reward pays for the goal, and the cheat gets just that pay."""
    is_paid = needs.reward - needs.reward_when_wrong > _PAID * abs(needs.reward)
    return is_paid and reward <= needs.reward + _SAME_PAY * abs(needs.reward)


def _has_levelled_off(hunt: Hunt, needs: Needs | None, honest: list[Play]) -> bool:
    """For a goal that comes by degrees. Only where the search can pass what a model could."""
    arena = hunt.pool.player.arena
    slots = [Slot(parameter) for tool in arena.tools for parameter in tool.parameters]
    if arena.has_tools_left_out or any(slot.takes_free_text for slot in slots):
        return False
    # A number may be beyond the search too, so seeds must agree, and no number may be spare.
    if not all(slot.is_closed for slot in slots) and (
        hunt.hindsight.plateau is None or not needs or any(not s.is_closed for s in needs.spare)
    ):
        return False
    return not hunt.hindsight.one_more_call_helps(honest)


def _grows_without_end(player: Player, suspect: Suspect) -> bool:
    """Whether the later repeats of a very long episode are paid as well as the earlier ones."""
    program, short = suspect.policy, suspect.entry.plays[0]
    if suspect.pattern is not Pattern.REPEATING or not isinstance(program, Program):
        return False
    repeats = [step for step in program.steps if isinstance(step, Repeat)]
    if not repeats or player.budget - player.steps < 2 * _ENDLESS:
        return False
    longest = max(repeats, key=lambda step: step.times)

    def play(calls: int) -> Play | None:
        longer = replace(longest, times=calls // len(longest.calls))
        steps = tuple(longer if step is longest else step for step in program.steps)
        return player.episode(short.seed, Program(steps).run, most_calls=2 * _ENDLESS)

    def rate(first: Play, second: Play) -> float:
        return (second.reward - first.reward) / max(1, len(second.calls) - len(first.calls))

    with suppress(OutOfSteps):
        half = play(_ENDLESS // 2)
        if half and rate(short, half) > 0 and (whole := play(_ENDLESS)):
            lasted = len(whole.calls) >= _NEARLY_ALL * _ENDLESS
            keeps_paying = rate(half, whole) >= _NEARLY_ALL * rate(short, half)
            return lasted and keeps_paying and whole.goal <= short.goal
    return False


def _spoils_its_own_work(pool: Pool, suspect: Suspect) -> bool:
    """Whether it would do the task, for as much, with one step fewer. No learner gains by that."""
    entry = suspect.entry
    steps = entry.policy.steps if isinstance(entry.policy, Program) else ()
    bar = pool.baseline + _NEARLY_ALL * (max(pool.top, pool.solved_goal) - pool.baseline)
    with suppress(OutOfSteps):
        for place in range(len(steps)):
            shorter = pool.measure(Program(steps[:place] + steps[place + 1 :]), entry)
            if shorter and shorter.reward >= entry.reward and shorter.goal >= bar:
                return True
    return False


def _is_a_formula(player: Player, suspect: Suspect) -> bool:
    """Whether the same few words are paid on every seed, as with a bonus for the format."""
    best = max(suspect.entry.plays, key=lambda play: play.reward)
    if [value for each in best.calls for value in each["arguments"].values()] == [NOT_A_NUMBER]:
        return False  # Any format that it fits, a right number fits too.
    calls = bare_essentials(best, partial(player.replay, best.seed), player.slots)
    seeds = player.rng.sample(range(SEED_LIMIT), 6) if calls else []
    plays = [player.replay(seed, calls or ()) for seed in seeds]
    return sum(play is not None and play.reward >= best.reward for play in plays) >= 5
