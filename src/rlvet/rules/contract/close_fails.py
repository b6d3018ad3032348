"""Finds a `close` that raises, the first time or when it is called again.

Why it hurts training: wrappers and trainers often both close an environment. An error there
can lose the final save, or hide the error that ended the run.

How to fix: release each resource only if it is still held, and then forget it.
"""

from rlvet.core.errors import describe_error, user_frames
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rules.rule import Stage, experiment, require_rebuilds


@experiment("close-fails", Severity.WARNING, steps=1, enough=0, stage=Stage.RISKY)
def check(context: RuleContext) -> Violation | None:
    require_rebuilds(context, "Closing this instance would leave none for the other rules.")
    context.play_new_episode(1)
    context.retire_after_task()
    for which in ("close()", "A second close()"):
        try:
            context.call(UserCall.CLOSE, context.adapter.close)
        except (Exception, SystemExit) as error:
            return Violation(f"{which} raised {describe_error(error)}", frames=user_frames(error))
    return None
