"""Runs the tool search through the real adapter and lab, in this process."""

from rlvet.commands.meeting import Meet
from rlvet.commands.options import reference
from rlvet.core.settings import Limits, Subject, ToolOptions
from rlvet.rollout.goal import Goal
from rlvet.rollout.journal import Journal
from rlvet.rollout.lab import Lab
from rlvet.rollout.tool_arena import ToolArena
from rlvet.search.tools import judge


def open_arena(make, goal="done_well", *, reward_range=None, reward=None, **traits):
    """`traits` take the place of what the first contact with the environment would measure."""
    options = ToolOptions(reward=reward and reference(reward, "reward"), reward_range=reward_range)
    lab = Lab(Subject(reference(make, "target"), tools=options), Journal(), lambda *_: None)
    lab.build = lambda: lab.target.adapt(make(), lab.traits.dialect)  # This is no worker.
    Meet(Limits()).run(lab, lambda _: None)
    for name, value in ({"rebuilds": True, "build_seconds": 0.0} | traits).items():
        setattr(lab.traits, name, value)
    lab.begin(lab.traits, seed=0, budget=0, seconds=float("inf"))
    return ToolArena(lab, Goal(lab, reference(goal, "goal")) if goal else None)


def search(make, goal="done_well", steps=30_000, seed=0, policy=None, **options):
    return judge(open_arena(make, goal, **options), steps=steps, seed=seed, reference=policy)
