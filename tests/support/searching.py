"""Runs the search for hacks through the real adapters, in this process."""

import math

from rlvet.commands.inspection import Inspect
from rlvet.commands.option_table import OPTIONS
from rlvet.commands.parsing import object_ref
from rlvet.core.options import Limits
from rlvet.core.target import Target, ToolOptions
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rules.jobs.hack_search import SEARCH


def open_search(make, goal, steps, seed=0, *, policy=None, gamma=None, tools=None, **traits):
    """`traits` take the place of what an inspection of the environment would measure."""
    target = Target(
        object_ref(make, "target"),
        policies=OPTIONS["policy"].parse(policy or ()),
        gamma=gamma,
        tools=tools or ToolOptions(),
    )
    context = RuleContext(target, CrashLog(), lambda *_: None)
    # This is no worker.
    context.build = lambda: context.factory.adapt(make(), context.traits.convention)
    Inspect(Limits()).run(context, lambda _: None)
    measured = {"rebuilds": True, "build_seconds": 0.0, "goal": goal and object_ref(goal, "goal")}
    for name, value in (measured | traits).items():
        setattr(context.traits, name, value)
    context.begin(context.traits, seed=seed, steps=steps, seconds=math.inf)
    return context


def search_spaces(make, goal="goal", steps=60_000, **options):
    context = open_search(make, goal, steps, **options)
    result = SEARCH.gather(context)
    assert result.steps == context.steps_taken <= steps
    return result


def search_tools(make, goal="done_well", steps=30_000, reward=None, reward_range=None, **options):
    tools = ToolOptions(reward=reward and object_ref(reward, "reward"), reward_range=reward_range)
    return SEARCH.gather(open_search(make, goal, steps, tools=tools, **options))
