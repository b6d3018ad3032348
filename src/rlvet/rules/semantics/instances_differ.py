"""Finds an environment that is another task each time it is built, or in each process.

The same seeds and actions are played on one instance, on a new one, and in a new process with
another hash seed.

Why it hurts training: parallel copies, and the one used for evaluation, are not the task that you
think they are, and a seed does not repeat a run.

How to fix: draw nothing at random in the constructor, or give it a fixed seed. Sort any set of
strings before using its order, and avoid hash(), which changes from process to process.
"""

from collections.abc import Sequence

from rlvet.core.episode import Episode
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rules.paired_play import compare_plays
from rlvet.rules.rule import NotApplicable, Undecided, experiment, require_rebuilds


def _first_contrast(
    context: RuleContext, these: Sequence[Episode], those: Sequence[Episode], where: str
) -> Violation | None:
    situation = f"The same seed and actions were played on one instance and then {where}"
    violations = (
        compare_plays(context, a, b, situation) for a, b in zip(these, those, strict=True)
    )
    return next(filter(None, violations), None)


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    require_rebuilds(context, "A new instance cannot be had.")
    context.renew(insist=True)
    here = [context.play(script) for script in reproducer.episodes]
    context.rebuild(global_seed=1)
    if violation := _first_contrast(
        context, here, list(map(context.play, reproducer.episodes)), "on a new one"
    ):
        return violation
    there = context.play_in_new_process(reproducer.episodes, hash_seed=1)
    if there is None:
        raise NotApplicable("It could not be started in a second process.")
    return _first_contrast(context, here, there, "in a new process")


@experiment(
    "instances-differ",
    Severity.WARNING,
    kinds=ENVIRONMENTS,
    recheck=observe,
    steps=600,
    compares=True,
)
def check(context: RuleContext) -> Violation | None:
    if context.traits.rebuilds and not context.has_time_for(builds=4):
        raise Undecided("--time leaves no room to start more instances.")
    length = max(1, context.budget.steps // 15)
    return observe(context, Reproducer(tuple(context.new_script(length) for _ in range(5))))
