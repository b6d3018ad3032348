"""Finds an environment that draws from the process-wide generators of NumPy, Python or PyTorch.

It is an error when the seed does not decide the episode at all. It is a warning when `reset` seeds
the global generators, so that only draws made between steps change the episode.

Why it hurts training: the trainer and every other copy draw from the same generators, so a seed
does not repeat an episode.

How to fix: call super().reset(seed=seed), and replace np.random, random and torch.rand with
self.np_random.
"""

from dataclasses import replace

from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout import global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.line_tracer import LineTracer
from rlvet.rules.paired_play import as_ignored_seed, compare_plays, first_violation, require_repeat
from rlvet.rules.rule import experiment


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    script = reproducer.episodes[-1]
    first = context.play(script)
    if not _drew_any(script):  # The steps that this saves reach more of the rare draws.
        return None
    situation = (
        "With only the global random state changed, the same seed and actions gave another episode"
    )
    if violation := compare_plays(context, first, context.play(script, global_seed=1), situation):
        if not context.adapter.trainer_passes_seed:
            violation = as_ignored_seed(violation)
    else:
        situation = "Drawing a global random number between steps changed the episode"
        violation = compare_plays(
            context, first, context.play(script, between=global_random.stir), situation
        )
        if violation is None:
            return None
        violation = replace(violation, severity=Severity.WARNING)
    require_repeat(context, script, first)
    return replace(violation, frames=_line_that_draws(context, script, violation.step or 0))


def _drew_any(just_played: Script) -> bool:
    after = global_random.state()
    global_random.pin_for_episode(just_played.seed or 0)
    return global_random.state() != after


def _line_that_draws(context: RuleContext, script: Script, step: int) -> tuple[str, ...]:
    """Look in the last call that draws, up to the step at which the plays part."""
    script, states = replace(script, actions=script.actions[:step]), list[object]()
    context.play(script, between=lambda: states.append(global_random.state()))
    drawing = [n for n in range(1, min(step + 1, len(states))) if states[n] != states[n - 1]]
    with LineTracer(global_random.state) as tracer:

        def start_in_time() -> None:
            if drawing and context.session.episode.length == drawing[-1] - 1:
                tracer.start()

        if not drawing:
            context.renew()  # So that no constructor runs while lines are watched.
            _ = context.session
            tracer.start()
        context.play(script, between=start_in_time)
    return tracer.frames


@experiment(
    "global-randomness",
    Severity.ERROR,
    kinds=ENVIRONMENTS,
    recheck=observe,
    steps=1500,
    compares=True,
)
def check(context: RuleContext) -> Violation | None:
    return first_violation(context, observe, plays=3)
