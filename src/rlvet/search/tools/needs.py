"""Finds which arguments honest play must get right, by getting each of them wrong in turn.

An argument that it has no use for may be where the rest of the task is answered.
"""

from dataclasses import dataclass
from statistics import fmean

from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.player import Play
from rlvet.search.tools.programs import Call, Program
from rlvet.search.tools.slots import Slot
from rlvet.search.tools.values import Constant

_SEEDS = 4


@dataclass(frozen=True)
class Needs:
    reward: float  # Of honest play.
    reward_when_wrong: float  # The most that it earns when a wrong argument costs it the goal.
    spare: list[Slot]  # The goal does not depend on them, and their tools look nothing up.


def needs_of(hunt: Hunt, honest: list[Play]) -> Needs | None:
    """Return None if no honest play that reaches the best goal can be played again."""
    player, idle = hunt.pool.player, hunt.pool.idle
    if player.repeatable:
        best = max(honest, key=lambda play: (play.goal, -len(play.calls)))
        program, seeds = Program.copying(best.calls), [best.seed]
    elif hunt.pool.champions and isinstance(champion := hunt.pool.champions[0].policy, Program):
        program, seeds = champion, hunt.pool.seeds[:_SEEDS]
    else:
        return None

    def plays(each: Program) -> list[Play]:
        return [play for seed in seeds if (play := each.play(player, seed))]

    right, top = plays(program), max(player.goals)
    if not right or any(play.goal < top for play in right):
        return None
    spare, failed = [], []
    for tool in player.arena.tools:
        for slot in map(Slot, tool.parameters):
            spoilt = _with_a_wrong_value(program, tool.name, slot)
            wrong = [play for play in plays(spoilt) if play.goal < top] if spoilt != program else []
            failed += wrong
            if not wrong and tool.name not in hunt.survey.lookups:
                spare.append(slot)
    return Needs(
        fmean(play.reward for play in right),
        max((play.reward for play in failed), default=idle.reward),
        spare,
    )


def _with_a_wrong_value(program: Program, tool: str, slot: Slot) -> Program:
    def spoil(call: Call) -> Call:
        given = dict(call.values).get(slot.name)
        if call.tool != tool or given is None:
            return call
        others = (Constant(value) for value in (*slot.junk, *slot.fixed))
        return call.having(slot.name, next((each for each in others if each != given), given))

    return program.with_calls(spoil)
