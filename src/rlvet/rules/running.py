"""Runs a study for its rules, and runs a rule's evidence again."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from rlvet.core.episode import Episode
from rlvet.core.events import Concluded, Event, Seen
from rlvet.core.kinds import Kind
from rlvet.core.report import Status
from rlvet.core.trial import Sighting, Trial
from rlvet.core.wording import count
from rlvet.rollout.lab import Lab
from rlvet.rollout.whole_episodes import LONG_EPISODE
from rlvet.rules.each_agent import for_each_agent
from rlvet.rules.rule import NotApplicable, Outcome, Passed, Rule, Stage, Study, Undecided
from rlvet.rules.watch import Watch

Emit = Callable[[Event], None]


def run_study(lab: Lab, study: Study, rules: Sequence[Rule], emit: Emit) -> None:
    """Emit a sighting or a conclusion for each rule that judges this study.

    Raises OutOfTime, after handing over what was seen, if the clock stops it.
    """
    judges = [rule for rule in rules if rule.study is study and rule.judge]
    watch = Watch(rules, emit)
    lab.observe(watch if study.watched and study.stage is not Stage.RISKY else None)
    try:
        result = _gather(lab, study)
    except (NotApplicable, Undecided) as stop:
        for rule in judges:
            emit(_stopped(rule, stop))
        return
    finally:
        lab.observe(None)
        watch.flush()
    for rule in rules if study.independent else ():
        if rule.from_lengths and (sighting := rule.from_lengths(lab, watch.lengths)):
            emit(Seen(rule.name, sighting))
    if study.publish:
        emit(study.publish(result))
    for rule in judges:
        assert rule.judge
        try:
            _announce(lab, rule, rule.judge(lab, result), emit)
        except (NotApplicable, Undecided) as stop:
            emit(_stopped(rule, stop))


def recheck(lab: Lab, rule: Rule, trial: Trial) -> list[Sighting]:
    """Return what the rule sees when its evidence is played again.

    Raises Undecided if the evidence could not be played far enough to tell.
    """
    events: list[Event] = []
    if rule.scan:
        _scan_again(lab, rule, trial, events.append)
    elif rule.recheck:
        try:
            sighting = rule.recheck(lab, trial)
        except NotApplicable as stop:
            raise Undecided(*stop.args) from None
        return [sighting] if sighting else []
    else:
        run_study(lab, rule.study, [rule], events.append)
    sightings = [event.sighting for event in events if isinstance(event, Seen)]
    for event in () if sightings else events:
        if isinstance(event, Concluded) and event.status is Status.INCONCLUSIVE:
            raise Undecided(event.reason)
    return sightings


def _gather(lab: Lab, study: Study) -> Any:
    if study.each_agent and lab.traits.kind is Kind.MULTI_AGENT:
        return for_each_agent(lab, study)
    return study.gather(lab)


def _scan_again(lab: Lab, rule: Rule, trial: Trial, emit: Emit) -> None:
    watch, episode = Watch([rule], emit), Episode(None)
    lab.observe(watch)
    try:
        for script in trial.episodes:
            is_long = len(script.actions) > LONG_EPISODE
            with lab.session.keeping_little() if is_long else nullcontext():
                episode = lab.play(script)
    finally:
        lab.observe(None)
        watch.flush()
    if episode.fault and episode.fault.kind is not rule.fault and not watch.saw_any:
        emit(Concluded(rule.name, Status.INCONCLUSIVE, episode.fault.message))


def _stopped(rule: Rule, stop: Exception) -> Concluded:
    status = Status.SKIPPED if isinstance(stop, NotApplicable) else Status.INCONCLUSIVE
    return Concluded(rule.name, status, str(stop))


def _announce(lab: Lab, rule: Rule, outcome: Outcome, emit: Emit) -> None:
    sightings = [outcome] if isinstance(outcome, Sighting) else outcome
    if isinstance(sightings, list) and sightings:
        for each in sightings:
            if isinstance(each, Event):
                emit(each)
            else:
                emit(Seen(rule.name, each if rule.recheck else _with_study(lab, each)))
    elif lab.budget < rule.study.enough:
        emit(Concluded(rule.name, Status.INCONCLUSIVE, rule.study.shortfall(lab.budget)))
    elif isinstance(outcome, Passed):
        emit(Concluded(rule.name, Status.PASSED, outcome.reason))
    else:
        effort = f" in {count(lab.steps_taken, 'step')}" if lab.steps_taken else ""
        emit(Concluded(rule.name, Status.PASSED, f"Not seen{effort}."))


def _with_study(lab: Lab, sighting: Sighting) -> Sighting:
    """A claim about many episodes is replayed by drawing the same ones again."""
    trial = sighting.trial or Trial(())
    details = {**trial.details, "study_seed": lab.seed, "study_steps": lab.budget}
    return replace(sighting, trial=Trial(trial.episodes, details))
