"""Plays a rule's reproducer again in a worker, whether its fault is a wrong value or a death."""

from dataclasses import dataclass, replace
from time import monotonic

from rlvet.core.budget import OutOfBudget
from rlvet.core.details import PlayDetails
from rlvet.core.episode import FaultKind
from rlvet.core.options import Limits
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Violation
from rlvet.core.wording import show
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule, Undecided
from rlvet.rules.running import recheck
from rlvet.runtime.death import TaskOverran, WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit

_OVERRUN = 5.0  # Seconds past its time at which a task that ignores the clock is ended.


@dataclass(frozen=True)
class ReplayTask:
    """Returns the violations, or the reason why the reproducer could not be judged."""

    rule: str
    reproducer: Reproducer
    traits: EnvTraits
    seconds: float

    def run(self, context: RuleContext, emit: Emit) -> list[Violation] | str:
        rule, played = all_rules()[self.rule], PlayDetails.read(self.reproducer.details)
        if played.isolates_episodes and not self.traits.rebuilds:
            return "It needs a new instance for each play, and none can be had."
        traits = replace(
            self.traits,
            finishes_episodes=self.traits.finishes_episodes or played.finishes_episodes,
            isolates_episodes=self.traits.isolates_episodes or played.isolates_episodes,
        )
        budget = played.study_steps
        if budget is None:
            budget = rule.job.default_steps(self.traits)
        context.begin(traits, played.study_seed or 0, budget, self.seconds)
        try:
            violations = recheck(context, rule, self.reproducer)
        except Undecided as reason:
            return str(reason)
        except OutOfBudget:
            return "Time ran out."
        if played.then_close:
            context.close()
        return violations


def as_played(violation: Violation, traits: EnvTraits) -> Violation:
    """Add to its reproducer how the episodes were played, so that any replay does the same."""
    if violation.reproducer is None:
        return violation
    played = PlayDetails(
        finishes_episodes=traits.finishes_episodes, isolates_episodes=traits.isolates_episodes
    )
    details = violation.reproducer.details | played.to_dict()
    return replace(violation, reproducer=replace(violation.reproducer, details=details))


def violation_of(death: WorkerDied) -> Violation:
    reproducer, earlier = Reproducer.from_last_seed(death.history)
    if death.call is UserCall.CLOSE:
        reproducer = replace(reproducer, details=PlayDetails(then_close=True).to_dict())
    actions = reproducer.episodes[-1].actions if reproducer.episodes else ()
    steps = [f"step {step}: action {show(action)}" for step, action in enumerate(actions, 1)]
    return Violation(
        death.fault.message,
        reproducer,
        death.fault.step,
        frames=death.fault.frames,
        trace=tuple(steps[-10:]),
        output=death.output,
        earlier=earlier,
    )


def retry(
    worker: RestartingWorker,
    rule: Rule,
    reproducer: Reproducer,
    traits: EnvTraits,
    limits: Limits,
    seconds: float,
) -> list[Violation] | str:
    """Return what the rule sees now, or the reason why that could not be told."""
    task, give_up_at = (
        ReplayTask(rule.name, reproducer, traits, seconds),
        monotonic() + seconds + _OVERRUN,
    )
    if rule.fault is FaultKind.OUT_OF_MEMORY or rule.job.needs_new_worker(traits):
        worker.end_process()  # What earlier work left in the process would count.
    try:
        return worker.run(task, limits=limits, give_up_at=give_up_at + traits.start_seconds)
    except WorkerDied as death:
        return [violation_of(death)] if death.fault.kind is rule.fault else death.fault.message
    except TaskOverran:
        return "Time ran out."
