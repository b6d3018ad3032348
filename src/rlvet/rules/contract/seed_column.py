"""Says that training must supply the seed that rlvet gave to reset().

With no --dataset, rlvet passes `seed` so that it can play one task again. TRL passes it only if the
dataset has such a column.

Why it hurts training: with no seed, each rollout of a group gets another task, and luck enters the
advantage. A reset() that requires one raises TypeError.

How to fix: give the training dataset a `seed` column, and audit with that --dataset.
"""

from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.reproducer import Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout import global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import episode_difference
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    Stage,
    experiment,
)
from rlvet.rules.trl_only import trl_adapter

_PAIRS, _CALLS = 6, 4


@experiment(
    "seed-column",
    Severity.NOTE,
    kinds=ONLY_TOOLS,
    steps=3 * _PAIRS * (_CALLS + 1),
    enough=0,
    stage=Stage.EARLY,
)
def check(context: RuleContext) -> Violation | Passed:
    adapter = trl_adapter(context)
    if adapter.options.rows or not adapter.takes_seed:
        raise NotApplicable("rlvet gave reset() no seed of its own.")
    if "seed" in adapter.reset_parameters or _seed_decides_the_episode(context):
        return Violation(
            "rlvet gave reset() a seed. TRL does not, unless the dataset has a `seed` column."
        )
    return Passed("The seed among its keywords was not seen to matter.")


def _seed_decides_the_episode(context: RuleContext) -> bool:
    """The global generators are held alike, so that only the keyword can make a difference."""
    decides = False
    for _ in range(min(_PAIRS, 1 + context.steps_left // (3 * (_CALLS + 1)))):
        script, episodes = context.new_script(_CALLS), []
        for seed in (script.seed, script.seed, context.sampler.seed()):
            global_random.pin(0)
            episodes.append(context.play(Script(seed, script.actions), global_seed=None))
        if episode_difference(episodes[0], episodes[1]):
            return False
        decides |= bool(episode_difference(episodes[0], episodes[2]))
    return decides
