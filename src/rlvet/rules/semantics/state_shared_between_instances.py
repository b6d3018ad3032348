"""Finds state that two instances share, such as a class attribute or a module's variable.

An episode is played alone, and again while a second instance plays beside it. A simulator that
allows only one instance is skipped.

Why it hurts training: in a vector environment, or with a separate one for evaluation, each copy
changes the others' episodes.

How to fix: create mutable state in the constructor or reset(), on self, and not in the class
body, a default argument or the module.
"""

from collections.abc import Iterable

from rlvet.core.episode import Ending, Episode
from rlvet.core.errors import UsageError
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.masks import legalise
from rlvet.rollout.session import Session
from rlvet.rules.paired_play import compare_plays, new_scripts, require_repeat
from rlvet.rules.rule import NotApplicable, Stage, Undecided, experiment

_NEIGHBOUR_EPISODE = 25


def _neighbour(context: RuleContext) -> Session:
    inner = context.adapter.inner
    if context.factory.is_instance:
        raise NotApplicable("The target is one instance. Name its class or a factory to test this.")
    try:
        adapter = context.build()
    except UsageError as error:
        cause = str(error).splitlines()[0]
        raise NotApplicable(f"It allows one instance at a time. {cause}") from None
    if adapter.inner is inner:
        raise NotApplicable("The factory always returns the same instance.")
    neighbour = context.second_session(adapter)
    if fault := neighbour.reset(0).fault:
        context.close_quietly(adapter)
        raise NotApplicable(f"It allows one instance at a time: a second one's {fault.message}")
    return neighbour


def _compare(
    context: RuleContext, neighbour: Session, script: Script, alone: Episode
) -> Violation | None:
    noise = context.sampler_for(lambda: neighbour, script.seed or 0)
    space = neighbour.adapter.action_space

    def disturb() -> None:
        episode = neighbour.episode
        over = episode.fault or episode.ending is not Ending.CONTINUES
        if over or episode.length >= _NEIGHBOUR_EPISODE or not context.session.episode.length:
            episode = neighbour.reset(noise.seed())
        if not episode.fault:
            neighbour.step(
                legalise(
                    space,
                    next(noise.uniform(), None),
                    episode.masks[-1],
                    0,
                )
            )

    beside = context.play(script, between=disturb)
    if beside.fault and not alone.fault and not beside.length:
        raise NotApplicable(f"It allows one instance at a time: the first's {beside.fault.message}")
    situation = "The same seed and actions were played alone and then beside a second instance"
    if violation := compare_plays(context, alone, beside, situation):
        require_repeat(context, script, alone)
    return violation


def _first_difference(context: RuleContext, scripts: Iterable[Script]) -> Violation | None:
    neighbour = None
    try:
        for script in scripts:
            alone = context.play(script)  # The first time, before a constructor can have done harm.
            neighbour = neighbour or _neighbour(context)
            if violation := _compare(context, neighbour, script, alone):
                return violation
        return None
    finally:
        if neighbour:
            context.close_quietly(neighbour.adapter)
        context.retire_after_task()


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    return _first_difference(context, reproducer.episodes[-1:])


@experiment(
    "state-shared-between-instances",
    Severity.ERROR,
    kinds=ENVIRONMENTS,
    recheck=observe,
    steps=1200,
    stage=Stage.RISKY,
    compares=True,
    after=("global-randomness",),
)
def check(context: RuleContext) -> Violation | None:
    if not context.has_time_for(builds=1):
        raise Undecided("--time leaves no room to start a second instance.")
    return _first_difference(context, new_scripts(context, plays=3))
