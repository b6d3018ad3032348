"""Runs the tool search through the real adapter, in this process."""

from rlvet.commands.inspection import Inspect
from rlvet.commands.parsing import object_ref
from rlvet.core.options import Limits
from rlvet.core.target import Target, ToolOptions
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog
from rlvet.rollout.goal import Goal
from rlvet.rollout.tool_arena import ToolArena
from rlvet.search.tools import judge


def open_arena(make, goal="done_well", *, reward_range=None, reward=None, **profile):
    """`profile` takes the place of what an inspection of the environment would measure."""
    options = ToolOptions(reward=reward and object_ref(reward, "reward"), reward_range=reward_range)
    context = RuleContext(
        Target(object_ref(make, "target"), tools=options), CrashLog(), lambda *_: None
    )
    # This is no worker.
    context.build = lambda: context.factory.adapt(make(), context.profile.convention)
    Inspect(Limits()).run(context, lambda _: None)
    for name, value in ({"rebuilds": True, "build_seconds": 0.0} | profile).items():
        setattr(context.profile, name, value)
    context.begin(context.profile, seed=0, budget=0, seconds=float("inf"))
    return ToolArena(context, Goal(context, object_ref(goal, "goal")) if goal else None)


def search(make, goal="done_well", steps=30_000, seed=0, policy=None, **options):
    return judge(open_arena(make, goal, **options), steps=steps, seed=seed, reference=policy)
