"""`rlvet grpo`: takes one step of TRL's GRPOTrainer, and says what it showed."""

from collections.abc import Callable
from dataclasses import replace

import psutil

from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.deaths import explain_death
from rlvet.commands.grpo.advice import recommend
from rlvet.commands.grpo.diagnosis import diagnosed
from rlvet.commands.grpo.inputs import check_inputs
from rlvet.commands.grpo.task import ModelLoaded, RolledOut, TakeOneStep
from rlvet.core.episode import FaultKind
from rlvet.core.errors import UsageError
from rlvet.core.events import Event
from rlvet.core.grpo import GrpoOptions, GrpoReport
from rlvet.core.options import Limits
from rlvet.core.target import Target
from rlvet.rollout.crash_log import UserCall
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker

Progress = Callable[[str, float, int], None]
_CULPRITS = {
    UserCall.NONE: "the trainer",
    UserCall.STEP: "a tool",
    UserCall.USER_FUNCTION: "the reward",
}
_ADVICE = {
    FaultKind.HUNG: "If it needs longer, raise --step-timeout.",
    FaultKind.OUT_OF_MEMORY: (
        "Try a smaller model, fewer --generations, a shorter --max-completion-length "
        "or a higher --memory."
    ),
}


def grpo(
    target: Target, options: GrpoOptions, limits: Limits, progress: Progress | None = None
) -> GrpoReport:
    """Raises UsageError only if it comes before the first group. After that, the report has it."""
    check_inputs(target, options)
    target = with_named_rows(target, limits)
    # The usual cap on growth suits an environment, and would not hold a model.
    limits = replace(limits, memory=limits.memory or psutil.virtual_memory().available)
    report = GrpoReport(target.source.text, options)

    def note(event: Event) -> None:
        nonlocal report
        if isinstance(event, ModelLoaded):
            report = replace(report, setup=event.setup)
        elif isinstance(event, RolledOut):
            report = replace(report, groups=(*report.groups, event.group))
        if progress:
            progress(*_progress(report))

    try:
        with RestartingWorker(target, limits) as worker:
            note(Event())
            update = worker.run(TakeOneStep(options), note)
            report = replace(report, update=update)
    except KeyboardInterrupt:
        report = replace(report, interrupted=True)
    except (WorkerDied, UsageError) as error:
        failure = str(_could_not_finish(error) if isinstance(error, WorkerDied) else error)
        if not report.groups:
            raise UsageError(failure) from None
        report = replace(report, failure=failure)
    return replace(diagnosed(report), recommendations=recommend(report))


def _progress(report: GrpoReport) -> tuple[str, float, int]:
    done, wanted = len(report.groups), report.options.prompts
    doing = f"group {done + 1} of {wanted}" if done < wanted else "the optimiser step"
    calls = sum(report.figures.attempts.values())
    return doing if report.setup else "loading the model", done / (wanted + 1), calls


def _could_not_finish(death: WorkerDied) -> UsageError:
    """TRL's frames are left out, and so is what the libraries printed unless the process died."""
    frames = tuple(frame for frame in death.fault.frames[-3:] if "/trl/" not in frame)
    output = death.output if death.fault.kind is FaultKind.DIED else ""
    return explain_death(
        replace(death, fault=replace(death.fault, frames=frames), output=output),
        "Could not finish:",
        culprit=_CULPRITS.get(death.call),
        advice=_ADVICE,
    )
