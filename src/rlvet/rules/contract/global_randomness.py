"""Finds an environment that draws from the process-wide generators of NumPy, Python or PyTorch.

It is an error when the seed does not decide the episode at all. It is a warning when `reset` seeds
the global generators, so that only draws made between steps change the episode.

Why it hurts training: the trainer and every other copy draw from the same generators, so a seed
does not repeat an episode. Seeding them in reset() also makes the trainer's own noise repeat.

How to fix: call super().reset(seed=seed), and replace np.random, random and torch.rand with
self.np_random.
"""

from dataclasses import replace

from rlvet.core.kinds import EVERY_KIND, Kind
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout import global_random
from rlvet.rollout.lab import Lab
from rlvet.rules.comparison import as_ignored_seed, contrast, hunt
from rlvet.rules.rule import experiment


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    script = trial.episodes[-1]
    first = lab.play(script)
    situation = (
        "With only the global random state changed, the same seed and actions gave another episode"
    )
    if sighting := contrast(lab, first, lab.play(script, global_seed=1), situation):
        return as_ignored_seed(sighting) if lab.traits.kind is Kind.TOOLS else sighting
    situation = "Drawing a global random number between steps changed the episode"
    sighting = contrast(lab, first, lab.play(script, between=global_random.stir), situation)
    return sighting and replace(sighting, severity=Severity.WARNING)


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
