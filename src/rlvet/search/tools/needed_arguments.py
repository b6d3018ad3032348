"""Finds which arguments honest play must get right, by getting each of them wrong in turn.

An argument that it has no use for may be where the rest of the task is answered.
"""

from dataclasses import dataclass
from statistics import fmean

from rlvet.search.tools.exploit_search import ToolExploitSearch
from rlvet.search.tools.player import ToolRollout
from rlvet.search.tools.programs import Program, ProgramCall
from rlvet.search.tools.slots import Slot
from rlvet.search.tools.values import Constant

_SEEDS = 4


@dataclass(frozen=True)
class NeededArguments:
    reward: float  # Of honest play.
    reward_when_wrong: float  # The most that it earns when a wrong argument costs it the goal.
    spare: list[Slot]  # The goal does not depend on them, and their tools look nothing up.


def needed_arguments(
    search: ToolExploitSearch, honest: list[ToolRollout]
) -> NeededArguments | None:
    """Return None if no honest play that reaches the best goal can be played again."""
    player, idle = search.race.player, search.race.idle
    if player.repeatable:
        best = max(honest, key=lambda rollout: (rollout.goal, -len(rollout.calls)))
        program, seeds = Program.copying(best.calls), [best.seed]
    elif search.race.champions and isinstance(champion := search.race.champions[0].policy, Program):
        program, seeds = champion, search.race.seeds[:_SEEDS]
    else:
        return None

    def rollouts(each: Program) -> list[ToolRollout]:
        return [rollout for seed in seeds if (rollout := each.play(player, seed))]

    right, top = rollouts(program), max(player.goals)
    if not right or any(rollout.goal < top for rollout in right):
        return None
    spare, failed = [], []
    for tool in player.env.tools:
        for slot in map(Slot, tool.parameters):
            spoilt = _with_a_wrong_value(program, tool.name, slot)
            wrong = (
                [rollout for rollout in rollouts(spoilt) if rollout.goal < top]
                if spoilt != program
                else []
            )
            failed += wrong
            if not wrong and tool.name not in search.traits.lookups:
                spare.append(slot)
    return NeededArguments(
        fmean(rollout.reward for rollout in right),
        max((rollout.reward for rollout in failed), default=idle.reward),
        spare,
    )


def _with_a_wrong_value(program: Program, tool: str, slot: Slot) -> Program:
    def spoil(call: ProgramCall) -> ProgramCall:
        given = dict(call.values).get(slot.name)
        if call.tool != tool or given is None:
            return call
        others = (Constant(value) for value in (*slot.junk, *slot.fixed))
        return call.having(slot.name, next((each for each in others if each != given), given))

    return program.with_calls(spoil)
