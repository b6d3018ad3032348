"""Plays a rule's trial again in a worker, whether its fault is a wrong value or a death."""

from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from rlvet.core.episode import FaultKind
from rlvet.core.settings import Limits
from rlvet.core.trial import Sighting, Trial
from rlvet.core.wording import show
from rlvet.rollout.journal import Call
from rlvet.rollout.lab import Lab
from rlvet.rollout.session import OutOfTime
from rlvet.rollout.traits import Traits
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule, Undecided
from rlvet.rules.running import recheck
from rlvet.runtime.crew import Crew
from rlvet.runtime.death import Died, Overran
from rlvet.runtime.task import Emit

_OVERRUN = 5.0  # Seconds past its time at which a task that ignores the clock is ended.
_WAYS_TO_PLAY = ("finishes_episodes", "isolates_episodes")  # Of the traits.


@dataclass(frozen=True)
class Retrial:
    """Returns the sightings, or the reason why the trial could not be judged."""

    rule: str
    trial: Trial
    traits: Traits
    seconds: float

    def run(self, lab: Lab, emit: Emit) -> list[Sighting] | str:
        rule, details = all_rules()[self.rule], self.trial.details
        budget = details.get("study_steps", rule.study.default_steps(self.traits))
        ways: dict[str, Any] = {way: True for way in _WAYS_TO_PLAY if details.get(way)}
        if not self.traits.rebuilds and ways.get("isolates_episodes"):
            return "It needs a new instance for each play, and none can be had."
        lab.begin(replace(self.traits, **ways), details.get("study_seed", 0), budget, self.seconds)
        try:
            sightings = recheck(lab, rule, self.trial)
        except Undecided as reason:
            return str(reason)
        except OutOfTime:
            return "Time ran out."
        if details.get("then_close"):
            lab.close()
        return sightings


def as_played(sighting: Sighting, traits: Traits) -> Sighting:
    """Add to its trial how the episodes were played, so that any replay does the same."""
    ways = {way: True for way in _WAYS_TO_PLAY if getattr(traits, way)}
    if sighting.trial is None or not ways:
        return sighting
    return replace(sighting, trial=replace(sighting.trial, details=sighting.trial.details | ways))


def sighting_of(death: Died) -> Sighting:
    trial, earlier = Trial.from_last_seed(death.history)
    if death.call is Call.CLOSE:
        trial = replace(trial, details={"then_close": True})
    actions = trial.episodes[-1].actions if trial.episodes else ()
    steps = [f"step {step}: action {show(action)}" for step, action in enumerate(actions, 1)]
    return Sighting(
        death.fault.message,
        trial,
        death.fault.step,
        frames=death.fault.frames,
        trace=tuple(steps[-10:]),
        output=death.output,
        earlier=earlier,
    )


def retry(
    crew: Crew, rule: Rule, trial: Trial, traits: Traits, limits: Limits, seconds: float
) -> list[Sighting] | str:
    """Return what the rule sees now, or the reason why that could not be told."""
    task, give_up_at = Retrial(rule.name, trial, traits, seconds), monotonic() + seconds + _OVERRUN
    if rule.fault is FaultKind.OUT_OF_MEMORY or rule.study.needs_new_worker(traits):
        crew.dismiss()  # What earlier work left in the process would count.
    try:
        return crew.worker.run(task, limits=limits, give_up_at=give_up_at + traits.start_seconds)
    except Died as death:
        return [sighting_of(death)] if death.fault.kind is rule.fault else death.fault.message
    except Overran:
        return "Time ran out."
