"""Finds state that `reset` leaves in place, so that one episode changes the next.

An episode is played on a new instance, and again after other episodes. Gymnasium's
`NormalizeObservation` and `NormalizeReward` are frozen throughout an audit, so they do not count.

Why it hurts training: episodes are not independent, and the task drifts as the run goes on. What
a policy scores depends on what was played before it.

How to fix: set every field that play changes in reset(), not only in the constructor. Copy any
starting array before using it, and reseed any generator of your own. If a curriculum or a running
normaliser is meant to last, audit the environment without it.
"""

from rlvet.core.episode import Episode
from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.core.wording import count
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import contrast
from rlvet.rules.rule import Stage, experiment

_ROUNDS = 6  # Each needs a new instance.


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    lab.renew()
    *earlier, probe = trial.episodes
    first = lab.play(probe)
    played = [lab.session.script(lab.play(script)) for script in earlier]
    between = f"with {count(len(played), 'other episode')} between" if played else "in a row"
    situation = f"The same seed and actions were played twice, {between}, on one instance"
    return contrast(lab, first, lab.play(probe), situation, earlier=played)


@experiment(
    "state-survives-reset",
    Severity.ERROR,
    kinds=EVERY_KIND,
    recheck=observe,
    steps=4200,
    stage=Stage.REPEATABILITY,
    compares=True,
)
def check(lab: Lab) -> Sighting | None:
    for round_number in range(_ROUNDS):
        share = lab.steps_left // (_ROUNDS - round_number)
        if share > 0 and (sighting := _round(lab, share)):
            return sighting
    return None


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
    for first in firsts:
        probe = lab.session.script(first)
        situation = (
            "The same seed and actions were played twice, with others between, on one instance"
        )
        if sighting := contrast(lab, first, lab.play(probe), situation, earlier=history):
            return sighting
        history.append(probe)
    return None
