"""Tells whether the agents want the same thing, so that their summed reward means something.

One agent changes how it plays while the seed and the others' actions stay the same. Interests
clash if that often raises one agent's return and lowers another's.
"""

import math
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

from rlvet.core.budget import OutOfBudget
from rlvet.core.multi_agent import agent_reward, as_joint, named
from rlvet.rollout.action_sampler import SpaceSampler
from rlvet.rollout.context import RuleContext

KEY = "cooperative"  # In the environment's metadata, it settles the matter.
_OVERRIDE = f'If the agents are a team, set metadata["{KEY}"] = True.'
_STEPS, _LENGTHS = 6000, (30, 30, 100, 300)
_FEWEST_CHANGES, _ENOUGH_CHANGES, _MOST_PAIRS = 6, 24, 400
_OFTEN = 0.2
_ROUNDING, _CANCELLING = 1e-6, 1e-12


def why_not_cooperative(context: RuleContext) -> str | None:
    declared = context.adapter.metadata.get(KEY)
    if declared is not None:
        return None if declared else f'metadata["{KEY}"] says that the agents are no team.'
    if len(getattr(context.adapter, "possible_agents", None) or ()) == 1:
        return None
    changes = list[dict[Any, float]]()
    try:
        changes.extend(islice(_changes(context), _ENOUGH_CHANGES))
    except OutOfBudget:
        if len(changes) < _FEWEST_CHANGES:
            return f"--time left too little to tell whether the game is cooperative. {_OVERRIDE}"
    shared = [change for change in changes if len(change) > 1]
    clashes = [change for change in shared if min(change.values()) < 0 < max(change.values())]
    if not changes:
        return f"No play changed a return, so the agents' interests are unknown. {_OVERRIDE}"
    if len(clashes) <= _OFTEN * len(shared):
        return None
    example = clashes[0]
    winner, loser = (pick(example, key=example.__getitem__) for pick in (max, min))
    return (
        f"The game is not cooperative: in {len(clashes)} of {len(shared)} changes of play one "
        f"agent gained and another lost, such as {named(winner, loser)}, so their summed reward "
        f"is nobody's aim. {_OVERRIDE}"
    )


def _changes(context: RuleContext) -> Iterator[dict[Any, float]]:
    """Yield how the returns moved in each pair of plays where any did."""
    # A seed of its own, as the answer is about the game and should not change with --seed.
    sampler, session = SpaceSampler(context.action_space, seed=0), context.session
    stop = context.steps_taken + _STEPS
    for number, length in zip(range(_MOST_PAIRS), cycle(_LENGTHS)):
        if context.steps_taken >= stop:
            break
        seed, plan = sampler.seed(), list(islice(sampler.varied(), context.horizon(length)))
        first = as_joint(session.play(seed, plan))
        before = first.returns
        if first.fault or not (players := [agent for agent in before if agent in plan[0]]):
            continue
        deviant = players[number % len(players)]
        others = zip(plan, sampler.held(), strict=False)
        changed = [{**joint, deviant: new[deviant]} for joint, new in others]
        second = as_joint(session.play(seed, changed))
        paid = (agent_reward(reward) for turn in second.turns for reward in turn.rewards.values())
        # Rewards that cancel leave a return that is all rounding, so go by their own size.
        noise = _CANCELLING * max(map(abs, filter(math.isfinite, paid)), default=0.0)
        change = {
            agent: total - before[agent]
            for agent, total in second.returns.items()
            if math.isfinite(total - before.get(agent, math.nan))
            and not math.isclose(total, before[agent], rel_tol=_ROUNDING, abs_tol=noise)
        }
        if change and not second.fault:
            yield change
