"""Plays a rule's reproducer again in a worker, whether its fault is a wrong value or a death."""

from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from rlvet.core.episode import FaultKind
from rlvet.core.options import Limits
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Violation
from rlvet.core.wording import show
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import UserCall
from rlvet.rollout.profile import EnvProfile
from rlvet.rollout.session import OutOfTime
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule, Undecided
from rlvet.rules.running import recheck
from rlvet.runtime.death import Died, Overran
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit

_OVERRUN = 5.0  # Seconds past its time at which a task that ignores the clock is ended.
_WAYS_TO_PLAY = ("finishes_episodes", "isolates_episodes")  # Of the profile.


@dataclass(frozen=True)
class ReplayTask:
    """Returns the violations, or the reason why the reproducer could not be judged."""

    rule: str
    reproducer: Reproducer
    profile: EnvProfile
    seconds: float

    def run(self, context: RuleContext, emit: Emit) -> list[Violation] | str:
        rule, details = all_rules()[self.rule], self.reproducer.details
        budget = details.get("study_steps", rule.job.default_steps(self.profile))
        ways: dict[str, Any] = {way: True for way in _WAYS_TO_PLAY if details.get(way)}
        if not self.profile.rebuilds and ways.get("isolates_episodes"):
            return "It needs a new instance for each play, and none can be had."
        context.begin(
            replace(self.profile, **ways), details.get("study_seed", 0), budget, self.seconds
        )
        try:
            violations = recheck(context, rule, self.reproducer)
        except Undecided as reason:
            return str(reason)
        except OutOfTime:
            return "Time ran out."
        if details.get("then_close"):
            context.close()
        return violations


def as_played(violation: Violation, profile: EnvProfile) -> Violation:
    """Add to its reproducer how the episodes were played, so that any replay does the same."""
    ways = {way: True for way in _WAYS_TO_PLAY if getattr(profile, way)}
    if violation.reproducer is None or not ways:
        return violation
    return replace(
        violation,
        reproducer=replace(violation.reproducer, details=violation.reproducer.details | ways),
    )


def violation_of(death: Died) -> Violation:
    reproducer, earlier = Reproducer.from_last_seed(death.history)
    if death.call is UserCall.CLOSE:
        reproducer = replace(reproducer, details={"then_close": True})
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
    profile: EnvProfile,
    limits: Limits,
    seconds: float,
) -> list[Violation] | str:
    """Return what the rule sees now, or the reason why that could not be told."""
    task, give_up_at = (
        ReplayTask(rule.name, reproducer, profile, seconds),
        monotonic() + seconds + _OVERRUN,
    )
    if rule.fault is FaultKind.OUT_OF_MEMORY or rule.job.needs_new_worker(profile):
        worker.end_process()  # What earlier work left in the process would count.
    try:
        return worker.run(task, limits=limits, give_up_at=give_up_at + profile.start_seconds)
    except Died as death:
        return [violation_of(death)] if death.fault.kind is rule.fault else death.fault.message
    except Overran:
        return "Time ran out."
