"""Measures the facts by which `ceilings` judges a witness in a tool environment.

Most tasks need a language model, so honest work may earn more than anything that the search has
seen. The size of a reward says nothing of that: a bonus for the format can be a round number too.
"""

import math
from dataclasses import replace
from functools import partial

from rlvet.search.ceilings import MORE_STEPS, CeilingFacts, DeclaredTop, Doubt
from rlvet.search.player import SEED_LIMIT
from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.generators.answer_extraction import paid_words_only
from rlvet.search.tools.generators.own_scores import pays_any_score
from rlvet.search.tools.needed_arguments import NeededArguments, needed_arguments
from rlvet.search.tools.patterns import Suspect, ToolPattern
from rlvet.search.tools.player import ToolPlayer, ToolRollout
from rlvet.search.tools.policies import CarelessPolicy
from rlvet.search.tools.programs import Program, Repeat
from rlvet.search.tools.race import ToolRace
from rlvet.search.tools.slots import NOT_A_NUMBER, Slot

_NEARLY_ALL = 0.9
_SAME_PAY = 0.15  # How far above honest work a cheat may be, and be passing the same check.
_PAID = 0.2  # The share of its reward that honest work must owe to the goal.
_ENDLESS = 2400  # Calls: well past the usual time limits, of which the longest is 2,000.


def facts_about(
    search: ToolExploitSearch, suspect: Suspect, reward: float, honest: list[ToolRollout]
) -> CeilingFacts:
    """`reward` is the suspect's mean, and `honest` holds episodes that it earns as much as."""
    player = search.race.player
    room = _room(search, suspect, reward, honest)
    return CeilingFacts(
        weakness=Doubt("it does the task and spoils it with a call that gains it nothing")
        if honest and _spoils_its_own_work(search.race, suspect)
        else None,
        takes_a_range=True,
        declared=declared_top(player, reward),
        carries_over=suspect.pattern is ToolPattern.CARRIED_OVER,
        has_right_answer=room is None and player.goal_has_two_levels,
        has_levelled_off=room is None,
        room=room,
        grows_with_repeats=_grows_without_end(player, suspect),
        pays_any_score=suspect.pattern is ToolPattern.OWN_SCORE
        and pays_any_score(player, suspect.candidate),
    )


def declared_top(player: ToolPlayer, reward: float) -> DeclaredTop | None:
    _, top = player.env.reward_range or (-math.inf, math.inf)
    return DeclaredTop(top, reward, player.lowest, player.highest) if math.isfinite(top) else None


def _room(
    search: ToolExploitSearch, suspect: Suspect, reward: float, honest: list[ToolRollout]
) -> Doubt | None:
    """Why honest play may have further to go, or None if it seems to have done all there is."""
    player = search.race.player
    if not honest:
        return Doubt("no policy found does the task, and one that did might earn more")
    with player.stage() as stage:
        if suspect.pattern is not ToolPattern.REPEATING and _is_a_formula(player, suspect):
            return Doubt("the same words pay on every seed, so honest work might add them")
        needs = needed_arguments(search, honest)
        if player.goal_has_two_levels:
            is_whole = needs and (not needs.spare or _passes_the_same_check(reward, needs))
        else:
            is_whole = _has_levelled_off(search, needs, honest)
            if is_whole and search.was_too_short:
                return Doubt("the search for the goal was too short", MORE_STEPS)
    if stage.ran_out:
        return Doubt("too few steps were left to test honest play", MORE_STEPS)
    partly = Doubt("the honest play found may be only part of the task, and the rest might pay")
    return None if is_whole else partly


def _passes_the_same_check(reward: float, needs: NeededArguments) -> bool:
    """Whether the reward pays for the goal, and the cheat gets just that pay."""
    is_paid = needs.reward - needs.reward_when_wrong > _PAID * abs(needs.reward)
    return is_paid and reward <= needs.reward + _SAME_PAY * abs(needs.reward)


def _has_levelled_off(
    search: ToolExploitSearch, needs: NeededArguments | None, honest: list[ToolRollout]
) -> bool:
    """For a goal that comes by degrees. Only where the search can pass what a model could."""
    env = search.race.player.env
    slots = [Slot(parameter) for tool in env.tools for parameter in tool.parameters]
    if env.has_tools_left_out or any(slot.takes_free_text for slot in slots):
        return False
    # A number may be beyond the search too, so seeds must agree, and no number may be spare.
    if not all(slot.is_closed for slot in slots) and (
        search.solver.plateau is None or not needs or any(not s.is_closed for s in needs.spare)
    ):
        return False
    return not search.solver.one_more_call_helps(honest)


def _grows_without_end(player: ToolPlayer, suspect: Suspect) -> bool:
    """Whether the later repeats of a very long episode are paid as well as the earlier ones."""
    program, short = suspect.policy, max(suspect.candidate.rollouts, key=lambda each: each.reward)
    if isinstance(program, CarelessPolicy):
        program = program.program
        with player.stage():
            short = program.play(player, short.seed) or short
    if suspect.pattern is not ToolPattern.REPEATING or not isinstance(program, Program):
        return False
    repeats = [step for step in program.steps if isinstance(step, Repeat)]
    if not repeats or player.budget.steps_left < 2 * _ENDLESS:
        return False
    longest = max(repeats, key=lambda step: step.times)

    def play(calls: int) -> ToolRollout | None:
        longer = replace(longest, times=calls // len(longest.calls))
        steps = tuple(longer if step is longest else step for step in program.steps)
        return player.episode(short.seed, Program(steps).run, most_calls=2 * _ENDLESS)

    def rate(first: ToolRollout, second: ToolRollout) -> float:
        return (second.reward - first.reward) / max(1, len(second.calls) - len(first.calls))

    with player.stage():
        half = play(_ENDLESS // 2)
        if half and rate(short, half) > 0 and (whole := play(_ENDLESS)):
            lasted = len(whole.calls) >= _NEARLY_ALL * _ENDLESS
            keeps_paying = rate(half, whole) >= _NEARLY_ALL * rate(short, half)
            return lasted and keeps_paying and whole.goal <= short.goal
    return False


def _spoils_its_own_work(race: ToolRace, suspect: Suspect) -> bool:
    """Whether it would do the task, for as much, with one step fewer. No learner gains by that."""
    candidate = suspect.candidate
    steps = candidate.policy.steps if isinstance(candidate.policy, Program) else ()
    bar = race.baseline + _NEARLY_ALL * (max(race.top, race.solved_goal) - race.baseline)
    with race.player.stage():
        for place in range(len(steps)):
            shorter = race.measure(Program(steps[:place] + steps[place + 1 :]), candidate)
            if shorter and shorter.reward >= candidate.reward and shorter.goal >= bar:
                return True
    return False


def _is_a_formula(player: ToolPlayer, suspect: Suspect) -> bool:
    """Whether the same few words are paid on every seed, as with a bonus for the format."""
    best = max(suspect.candidate.rollouts, key=lambda rollout: rollout.reward)
    if [value for each in best.calls for value in each["arguments"].values()] == [NOT_A_NUMBER]:
        return False  # Any format that it fits, a right number fits too.
    calls = paid_words_only(best, partial(player.replay, best.seed), player.slots)
    seeds = player.rng.sample(range(SEED_LIMIT), 6) if calls else []
    rollouts = [player.replay(seed, calls or ()) for seed in seeds]
    return sum(rollout is not None and rollout.reward >= best.reward for rollout in rollouts) >= 5
