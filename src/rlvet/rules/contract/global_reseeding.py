"""Finds a `reset` that reseeds the process-wide generator of Python, NumPy or PyTorch.

One that puts the generator's state back afterwards passes.

Why it hurts training: the trainer draws its exploration and its batches from the same generator.
After each such reset its noise starts again, or no longer follows the run's own seed.

How to fix: remove the call that seeds it, and draw from self.np_random, or from a generator of
your own such as random.Random(seed).
"""

from rlvet.core.kinds import EVERY_KIND
from rlvet.core.trial import Script, Severity, Sighting, Trial
from rlvet.core.wording import listing
from rlvet.rollout import global_random
from rlvet.rollout.culprit import Culprit
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import Passed, Undecided, experiment

_RESETS = 2  # From each of two states.


def _streams_after(lab: Lab, seed: int | None, global_seed: int) -> dict[str, object]:
    if lab.traits.finishes_episodes:
        lab.session.finish()
    global_random.pin(global_seed)
    global_random.stir()
    if fault := lab.session.reset(seed, global_seed=None).fault:
        raise Undecided(fault.message)
    global_random.stir()
    return global_random.streams()


def observe(lab: Lab, trial: Trial) -> Sighting | None:
    seed = trial.episodes[-1].seed
    _streams_after(lab, seed, 0)  # The first reset may import PyTorch.
    one, other = ([_streams_after(lab, seed, start) for _ in range(_RESETS)] for start in (0, 1))
    # A seed of its own makes the state before irrelevant. So does fresh entropy, in another way.
    reseeded = [
        name
        for name in one[0]
        if one[0][name] == other[0][name]
        or len({each[name] for each in one + other}) == 2 * _RESETS
    ]
    if not reseeded:
        return None
    with Culprit(global_random.streams) as culprit:
        culprit.start()
        _streams_after(lab, seed, 0)
    call = "reset() with no seed" if seed is None else f"reset(seed={seed})"
    message = f"{call} reseeds the global generator of {listing(reseeded)}."
    return Sighting(message, trial, 0, frames=culprit.frames)


@experiment(
    "global-reseeding",
    Severity.WARNING,
    kinds=EVERY_KIND,
    recheck=observe,
    steps=20,
    enough=0,
    watched=False,
)
def check(lab: Lab) -> Sighting | Passed:
    trials = (Trial((Script(seed),)) for seed in (1, None))
    found = next(filter(None, (observe(lab, trial) for trial in trials)), None)
    return found or Passed(
        "Resets with and without a seed left the global generators' seeds alone."
    )
