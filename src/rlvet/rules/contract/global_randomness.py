"""Finds an environment that draws from the process-wide generators of NumPy, Python or PyTorch.

It is an error when the seed does not decide the episode at all. It is a warning when `reset` seeds
the global generators, so that only draws made between steps change the episode.

Why it hurts training: the trainer and every other copy draw from the same generators, so a seed
does not repeat an episode.

How to fix: call super().reset(seed=seed), and replace np.random, random and torch.rand with
self.np_random.
"""

from dataclasses import replace

from rlvet.core.kinds import EVERY_KIND, Kind
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.rollout import global_random
from rlvet.rollout.culprit import Culprit
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import as_ignored_seed, contrast, hunt, require_repeat
from rlvet.rules.rule import experiment


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    script = trial.episodes[-1]
    first = lab.play(script)
    situation = (
        "With only the global random state changed, the same seed and actions gave another episode"
    )
    if sighting := contrast(lab, first, lab.play(script, global_seed=1), situation):
        sighting = as_ignored_seed(sighting) if lab.traits.kind is Kind.TOOLS else sighting
    else:
        situation = "Drawing a global random number between steps changed the episode"
        sighting = contrast(lab, first, lab.play(script, between=global_random.stir), situation)
        if sighting is None:
            return None
        sighting = replace(sighting, severity=Severity.WARNING)
    require_repeat(lab, script, first)
    return replace(sighting, frames=_line_that_draws(lab, script, sighting.step or 0))


def _line_that_draws(lab: Lab, script: Script, step: int) -> tuple[str, ...]:
    """Look in the last call that draws, up to the step at which the plays part."""
    script, states = replace(script, actions=script.actions[:step]), list[object]()
    lab.play(script, between=lambda: states.append(global_random.state()))
    drawing = [n for n in range(1, min(step + 1, len(states))) if states[n] != states[n - 1]]
    with Culprit(global_random.state) as culprit:

        def start_in_time() -> None:
            if drawing and lab.session.episode.length == drawing[-1] - 1:
                culprit.start()

        if not drawing:
            lab.renew()  # So that no constructor runs while lines are watched.
            _ = lab.session
            culprit.start()
        lab.play(script, between=start_in_time)
    return culprit.frames


@experiment(
    "global-randomness",
    Severity.ERROR,
    kinds=EVERY_KIND,
    recheck=observe,
    steps=1500,
    compares=True,
)
def check(lab: Lab) -> Sighting | None:
    return hunt(lab, observe, plays=3)
