"""A lab in the test's own process."""

from rlvet.commands.meeting import Meet
from rlvet.core.events import Refuted, Seen
from rlvet.core.settings import Limits, Reference, Subject
from rlvet.rollout.journal import Journal
from rlvet.rollout.lab import Lab
from rlvet.rules.running import run_study


def open_lab(target, **kwargs):
    lab = Lab(Subject(Reference(target), kwargs=kwargs), Journal(), lambda *_: None)
    Meet(Limits()).run(lab, lambda _: None)
    lab.traits.rebuilds, lab.traits.build_seconds = True, 0.0
    lab.begin(lab.traits, seed=0, budget=1000, seconds=float("inf"))
    return lab


def sightings(lab, rules, most_steps):
    rules, events = [rule for rule in rules if lab.traits.kind in rule.kinds], []
    for study in dict.fromkeys(rule.study for rule in rules):
        steps = min(most_steps, study.default_steps(lab.traits))
        lab.begin(lab.traits, seed=0, budget=steps, seconds=float("inf"))
        run_study(lab, study, rules, events.append)
    refuted = {event.rule for event in events if isinstance(event, Refuted)}
    return [(e.rule, e.sighting) for e in events if isinstance(e, Seen) and e.rule not in refuted]
