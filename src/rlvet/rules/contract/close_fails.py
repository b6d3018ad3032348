"""Finds a `close` that raises, the first time or when it is called again.

Why it hurts training: wrappers and trainers often both close an environment. An error there
can lose the final save, or hide the error that ended the run.

How to fix: release each resource only if it is still held, and then forget it.
"""

from rlvet.core.errors import describe_error, user_frames
from rlvet.core.trial import Severity, Sighting
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import Stage, experiment, require_rebuilds


@experiment("close-fails", Severity.WARNING, steps=1, enough=0, stage=Stage.RISKY)
def check(lab: Lab) -> Sighting | None:
    require_rebuilds(lab, "Closing this instance would leave none for the other rules.")
    lab.improvise(1)
    lab.retire_after_task()
    for which in ("close()", "A second close()"):
        try:
            lab.call(Call.CLOSE, lab.adapter.close)
        except (Exception, SystemExit) as error:
            return Sighting(f"{which} raised {describe_error(error)}", frames=user_frames(error))
    return None
