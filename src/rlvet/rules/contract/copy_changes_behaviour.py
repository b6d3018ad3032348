"""Finds an environment whose pickled or deep copy behaves differently.

Copies are compared after a reset, since many sound simulators lose their mid-episode state. An
environment that cannot be copied at all is skipped.

Why it hurts training: subprocess workers, checkpoints and planners use copies, and so train or
evaluate on another task than the one you built.

How to fix: pass every constructor argument to EzPickle.__init__, or keep every setting in
__getstate__.
"""

import copy
import pickle
from collections.abc import Callable
from typing import Any

from rlvet.core.errors import describe_error
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.session import Session
from rlvet.rules.paired_play import compare_plays, first_violation, new_scripts
from rlvet.rules.rule import NotApplicable, Stage, Undecided, experiment

_METHODS: dict[str, Callable[[Any], Any]] = {
    "deep": copy.deepcopy,
    "pickled": lambda env: pickle.loads(pickle.dumps(env)),
}


def _copies(context: RuleContext) -> dict[str, Session]:
    """The copies are never closed, as they may share a handle with the original."""
    copies, failure = {}, ""
    for name, method in _METHODS.items():
        try:
            duplicate = context.call(UserCall.COPY, method, context.adapter.env)
            copies[name] = context.second_session(
                context.factory.adapt(duplicate, context.traits.convention)
            )
        except Exception as error:
            failure = failure or describe_error(error)
    if not copies:
        raise NotApplicable(f"The environment cannot be copied: {failure}")
    return copies


def _compare(
    context: RuleContext, copies: dict[str, Session], reproducer: Reproducer
) -> Violation | None:
    original = context.play(reproducer.episodes[-1])
    for name, session in copies.items():
        situation = f"The environment and then a {name} copy of it played the same seed and actions"
        if violation := compare_plays(
            context, original, context.play(reproducer.episodes[-1], session), situation
        ):
            return violation
    return None


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    if context.traits.isolates_episodes:  # A copy would inherit what the instance had played.
        context.renew(insist=True)
    return _compare(context, _copies(context), reproducer)


@experiment(
    "copy-changes-behaviour",
    Severity.WARNING,
    recheck=observe,
    steps=2100,
    stage=Stage.RISKY,
    compares=True,
    after=("instances-differ",),
)
def check(context: RuleContext) -> Violation | None:
    if not context.has_time_for(builds=2):
        raise Undecided("A copy may start another instance, and --time leaves no room for that.")
    if context.traits.isolates_episodes:
        return first_violation(context, observe, plays=3)
    copies = _copies(context)
    violations = (
        _compare(context, copies, Reproducer((script,))) for script in new_scripts(context, plays=3)
    )
    return next(filter(None, violations), None)
