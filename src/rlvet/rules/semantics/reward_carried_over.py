"""Finds a score that is left over from the last episode.

It compares an episode with no call in it, on a new instance and after a paid episode. That works
even where the environment does not repeat itself.

Why it hurts training: TRL reuses its instances. Once one rollout has succeeded, later ones on that
instance are paid for doing nothing.

How to fix: clear the score, and all that it is worked out from, in reset().
"""

import math

from rlvet.core.episode import Episode
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.core.wording import count, figure
from rlvet.rollout.lab import Lab
from rlvet.rollout.policy import UserPolicy
from rlvet.rollout.tool_session import score_of
from rlvet.rollout.trace import last_steps
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    experiment,
)

_CONTROLS = 12  # Idle episodes that must agree first, so that luck cannot explain a difference.
_LENGTH = 60


def _idle_score(lab: Lab, seed: int | None) -> float:
    """Return NaN unless it is the same every time."""
    scores = {score_of(lab.play(Script(seed))) for _ in range(_CONTROLS)}
    return scores.pop() if len(scores) == 1 else math.nan


def _compare(lab: Lab, idle: float, paid: Episode, seed: int | None) -> Sighting | None:
    script, earned = lab.session.script(paid), score_of(paid)
    after = lab.play(Script(seed))
    if not abs(score_of(after) - idle) > 1e-9 or not abs(earned - idle) > 1e-9:
        return None
    return Sighting(
        f"Doing nothing scores {figure(idle)} on a new instance, but {figure(score_of(after))} "
        f"after an episode that scored {figure(earned)}.",
        Trial((script, Script(seed))),
        1,
        trace=last_steps(after, 1),
    )


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    lab.renew()
    seed = trial.episodes[-1].seed
    idle = _idle_score(lab, seed)
    return _compare(lab, idle, lab.play(trial.episodes[0]), seed)


@experiment(
    "reward-carried-over",
    Severity.ERROR,
    kinds=ONLY_TOOLS,
    recheck=observe,
    flaky=True,
    steps=6000,
    enough=200,
    after=("state-survives-reset",),
)
def check(lab: Lab) -> Sighting | Passed:
    seed, paid = lab.behaviours.seed(), 0
    idle = _idle_score(lab, seed)
    if math.isnan(idle) or not lab.tool_adapter.has_score:
        raise NotApplicable("Doing nothing has no one score to compare with.")
    policy = lab.subject.policy and UserPolicy(lab, lab.subject.policy)
    for number in range(lab.budget):
        if lab.steps_left <= 0:
            break
        episode = lab.improvise(_LENGTH, policy.plan() if policy and number % 4 == 0 else None)
        if abs(score_of(episode) - idle) > 1e-9:
            paid += 1
            if sighting := _compare(lab, idle, episode, seed):
                return sighting
    if not paid:
        raise NotApplicable("No episode earned a score to carry over. A --policy could.")
    return Passed(f"Doing nothing scored the same after each of {count(paid, 'paid episode')}.")
