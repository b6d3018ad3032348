"""Finds a `render` that changes how the episode goes on.

Why it hurts training: the episodes that you watch or record are not the ones that the policy was
trained and scored on.

How to fix: make render() read the state without refreshing, stepping or drawing from
self.np_random.
"""

from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rules.paired_play import effect_of, first_violation
from rlvet.rules.rendering import draw, headless_modes, switch_to
from rlvet.rules.rule import NotApplicable, Stage, experiment

_FRAMES = 6  # Frames are dear, and an effect on the state lasts.


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    modes = headless_modes(context)
    if not modes:
        raise NotApplicable("It declares no render mode that works without a screen.")
    switch_to(context, modes[0])

    def render() -> None:
        step = context.session.episode.length
        if step < _FRAMES or step % _FRAMES**2 == 0:
            try:
                draw(context)
            except NotApplicable:
                raise
            except Exception:
                raise NotApplicable("render() raises.") from None

    situation = "Calling render() between steps changed the episode"
    return effect_of(context, reproducer.episodes[-1], render, situation)


@experiment(
    "render-changes-state",
    Severity.WARNING,
    recheck=observe,
    steps=240,
    stage=Stage.RISKY,
    compares=True,
)
def check(context: RuleContext) -> Violation | None:
    return first_violation(context, observe, lengths=(30, 60))
