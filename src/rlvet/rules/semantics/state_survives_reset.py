"""Finds state that `reset` leaves in place, so that one episode changes the next.

An episode is played on a new instance, and again after other episodes. Gymnasium's
`NormalizeObservation` and `NormalizeReward` are frozen throughout an audit, so they do not count.

It is a warning, since a curriculum or a normaliser of your own lasts on purpose. The other rules
that compare plays then give each play a new instance.

Why it hurts training: episodes are not independent, and the task drifts as the run goes on. What
a policy scores depends on what was played before it.

How to fix: set every field that play changes in reset(), not only in the constructor. Copy any
starting array before using it, and reseed any generator of your own. If the state is meant to last,
ignore this rule.
"""

from collections.abc import Sequence
from dataclasses import replace

from rlvet.core.episode import Episode
from rlvet.core.events import Concluded, NewInstancesAgree, Seen
from rlvet.core.kinds import EVERY_KIND
from rlvet.core.report import Status
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.core.wording import count
from rlvet.rollout.difference import divergence
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import contrast
from rlvet.rules.contract import unseeded_randomness
from rlvet.rules.rule import Outcome, Stage, Undecided, experiment

_ROUNDS = 6  # Each has a new instance, where that is cheap.
_CONTROLS, _CONTROL_STEPS = 3, 30
_NO_NEW_INSTANCE = "No unused instance could be had, so state that is set only once would not show."


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    if not lab.renew(insist=True):
        raise Undecided(_NO_NEW_INSTANCE)
    *earlier, probe = trial.episodes
    first = lab.play(probe)
    if earlier and lab.renew(insist=True):
        if sighting := _after(lab, earlier, probe, first):
            return sighting
        lab.renew(insist=True)
        lab.play(probe)
    # The first play is itself part of the history here, so none of it can be left out.
    sighting = _after(lab, earlier, probe, first)
    return sighting and replace(sighting, trial=trial)


def _after(lab: Lab, earlier: Sequence[Script], probe: Script, first: Episode) -> Sighting | None:
    played = [lab.session.script(lab.play(script)) for script in earlier]
    then = f"after {count(len(played), 'other episode')}" if played else "once more on it"
    situation = f"The same seed and actions were played on a new instance, and then {then}"
    return contrast(lab, first, lab.play(probe), situation, earlier=played)


@experiment(
    "state-survives-reset",
    Severity.WARNING,
    kinds=EVERY_KIND,
    recheck=observe,
    steps=4200,
    stage=Stage.REPEATABILITY,
    compares=True,
    needs_new_instance=True,
)
def check(lab: Lab) -> Outcome:
    was_unused = lab.renew(insist=True)
    for round_number in range(_ROUNDS):
        share = lab.steps_left // (_ROUNDS - round_number)
        if share > 0 and (sighting := _round(lab, share)):
            return _with_its_cause(lab, sighting)
    if not was_unused:
        raise Undecided(_NO_NEW_INSTANCE)
    return None


def _with_its_cause(lab: Lab, sighting: Sighting) -> Outcome:
    """A difference that shows with no earlier episode is randomness, which was too rare to see."""
    assert sighting.trial
    probe = sighting.trial.episodes[-1]
    if _new_instances_agree(lab, sighting.trial):
        return [sighting, NewInstancesAgree()]
    again = (unseeded_randomness.observe(lab, Trial((probe,))) for _ in range(_CONTROLS))
    seen = next(filter(None, again), None)
    if seen and (seen := unseeded_randomness.unless_earlier_state(lab, probe, seen)):
        reason = "New instances differ too, by randomness that the seed does not control."
        return [
            Seen(unseeded_randomness.check.name, seen),
            Concluded(check.name, Status.INCONCLUSIVE, reason),
        ]
    return sighting


def _new_instances_agree(lab: Lab, trial: Trial) -> bool:
    """Each plays on afterwards, which shows state that is kept in the class or the module."""
    if not (lab.traits.rebuilds and lab.has_time_for(builds=1 + _CONTROLS)):
        return False
    *earlier, probe = trial.episodes
    plays = []
    for number in range(1 + _CONTROLS):
        lab.renew(insist=True)
        plays.append(lab.play(probe))
        for script in earlier if number == 0 else [lab.draft(_CONTROL_STEPS)]:
            lab.play(script)
    return not any(divergence(plays[0], other) for other in plays[1:])


def _round(lab: Lab, share: int) -> Sighting | None:
    """Play some probes on a new instance, then others, and then each probe again."""
    lab.renew()
    stop = lab.steps_left - share
    firsts, history = list[Episode](), list[Script]()
    while not firsts or (lab.steps_left - stop > share * 0.7 and len(firsts) < share):
        firsts.append(lab.improvise(max(1, share // 4)))
        history.append(lab.session.script(firsts[-1]))
    repeats = sum(len(script.actions) for script in history)
    for _ in range(share):
        if (room := lab.steps_left - stop - repeats) <= 0:
            break
        history.append(lab.session.script(lab.improvise(room)))
    for place, first in enumerate(firsts):
        probe = lab.session.script(first)
        situation = (
            "The same seed and actions were played twice, with others between, on one instance"
        )
        if sighting := contrast(lab, first, lab.play(probe), situation, earlier=history):
            return _as_it_recurs(lab, sighting, history[:place])
        history.append(probe)
    return None


def _as_it_recurs(lab: Lab, sighting: Sighting, before_the_first: list[Script]) -> Sighting:
    """Both plays had a history, and either may be the one that a new instance does not match."""
    assert sighting.trial
    if before_the_first and lab.traits.rebuilds and lab.has_time_for(builds=3):
        shorter = Trial((*before_the_first, sighting.trial.episodes[-1]))
        return observe(lab, shorter) or sighting
    return sighting
