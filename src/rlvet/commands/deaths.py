"""Words the death of a worker, for a command that cannot go on without it."""

from collections.abc import Mapping

from rlvet.core.episode import FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.target import Target
from rlvet.runtime.death import WorkerDied

USUAL_ADVICE = {
    FaultKind.HUNG: "If it needs longer, raise --time.",
    FaultKind.OUT_OF_MEMORY: "If it needs more, raise --memory.",
}
_FRAMES_SHOWN, _LINES_SHOWN = 3, 5


def explain_death(
    death: WorkerDied,
    opening: str,
    *,
    culprit: str | None = None,
    advice: Mapping[FaultKind, str] = USUAL_ADVICE,
) -> UsageError:
    """Say what happened, what to try, where it was, and what had been printed.

    `culprit` is a better name for the call that was under way, such as "the reward".
    """
    sentence = f"{culprit} {death.what}." if culprit else death.fault.message
    lines = [" ".join(filter(None, (opening, sentence, advice.get(death.fault.kind))))]
    lines += [f"  at {frame}" for frame in death.fault.frames[-_FRAMES_SHOWN:]]
    lines += [f"  printed: {line}" for line in death.output.splitlines()[-_LINES_SHOWN:]]
    return UsageError("\n".join(lines))


def could_not_start(
    target: Target, death: WorkerDied, advice: Mapping[FaultKind, str] = USUAL_ADVICE
) -> UsageError:
    return explain_death(death, f"Could not run {target.source.text}:", advice=advice)
