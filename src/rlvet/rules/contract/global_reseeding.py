"""Finds a `reset` that reseeds the process-wide generator of Python, NumPy or PyTorch.

One that puts the generator's state back afterwards passes.

Why it hurts training: the trainer draws its exploration and its batches from the same generator.
After each such reset its noise starts again, or no longer follows the run's own seed.

How to fix: remove the call that seeds it, and draw from self.np_random, or from a generator of
your own such as random.Random(seed).
"""

from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import listing
from rlvet.rollout import global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.line_tracer import LineTracer
from rlvet.rules.rule import Passed, Undecided, experiment

_RESETS = 2  # From each of two states.


def _streams_after(context: RuleContext, seed: int | None, global_seed: int) -> dict[str, object]:
    if context.traits.finishes_episodes:
        context.session.finish()
    global_random.pin(global_seed)
    global_random.stir()
    if fault := context.session.reset(seed, global_seed=None).fault:
        raise Undecided(fault.message)
    global_random.stir()
    return global_random.streams()


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    seed = reproducer.episodes[-1].seed
    _streams_after(context, seed, 0)  # The first reset may import PyTorch.
    one, other = (
        [_streams_after(context, seed, start) for _ in range(_RESETS)] for start in (0, 1)
    )
    # A seed of its own makes the state before irrelevant. So does fresh entropy, in another way.
    reseeded = [
        name
        for name in one[0]
        if one[0][name] == other[0][name]
        or len({each[name] for each in one + other}) == 2 * _RESETS
    ]
    if not reseeded:
        return None
    with LineTracer(global_random.streams) as tracer:
        tracer.start()
        _streams_after(context, seed, 0)
    call = "reset() with no seed" if seed is None else f"reset(seed={seed})"
    message = f"{call} reseeds the global generator of {listing(reseeded)}."
    return Violation(message, reproducer, 0, frames=tracer.frames)


@experiment(
    "global-reseeding",
    Severity.WARNING,
    kinds=ENVIRONMENTS,
    recheck=observe,
    steps=20,
    enough=0,
    watched=False,
)
def check(context: RuleContext) -> Violation | Passed:
    reproducers = (Reproducer((Script(seed),)) for seed in (1, None))
    found = next(filter(None, (observe(context, reproducer) for reproducer in reproducers)), None)
    return found or Passed(
        "Resets with and without a seed left the global generators' seeds alone."
    )
