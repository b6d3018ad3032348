"""Plays the same seed and actions twice, changing one thing that must not matter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from rlvet.core.episode import Episode
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import divergence
from rlvet.rollout.trace import last_steps
from rlvet.rules.rule import Recheck, Undecided

LENGTHS = (10, 60, 60, 300)
_CONTROLS = 2
_IGNORED_SEED_FIX = (
    "Take the task from the dataset's row, or draw it from random.Random(seed) with a `seed` "
    "column. Otherwise one group's rollouts get different tasks, and luck enters the advantage. "
    "If only an id or a time differs, that does no harm."
)


def new_scripts(
    context: RuleContext, plays: int = 2, lengths: Sequence[int] = LENGTHS
) -> Iterator[Script]:
    """Yield scripts while the budget lasts, each short enough to be played `plays` times."""
    for number, length in zip(range(context.budget.steps), cycle(lengths)):
        if context.steps_left <= 0:
            return
        script = context.new_script(min(length, context.steps_left // plays))
        # `if seed:` is a common way to lose seed 0.
        yield replace(script, seed=0) if number == 0 else script


def first_violation(
    context: RuleContext, observe: Recheck, plays: int = 2, lengths: Sequence[int] = LENGTHS
) -> Violation | None:
    """Return the first violation from reproducers of one episode each."""
    reproducers = (Reproducer((script,)) for script in new_scripts(context, plays, lengths))
    return next(filter(None, (observe(context, reproducer) for reproducer in reproducers)), None)


def compare_plays(
    context: RuleContext,
    first: Episode,
    second: Episode,
    situation: str,
    earlier: Sequence[Script] = (),
) -> Violation | None:
    """Report how two plays differ, if they do by more than rounding."""
    change = divergence(first, second)
    if change is None:
        return None
    message = f"{situation}: {change}."
    if change.slight:
        message += " It may have grown from a rounding error."
    longer = max(first, second, key=lambda episode: len(episode.actions))
    return Violation(
        message,
        Reproducer((*earlier, context.session.script(longer, change.step))),
        change.step,
        Severity.WARNING if change.slight else None,
        trace=last_steps(second, change.step),
    )


def effect_of(
    context: RuleContext, script: Script, between: Callable[[], object], situation: str
) -> Violation | None:
    """Report how calling `between` after each step changes an episode."""
    plain = context.play(script)
    violation = compare_plays(context, plain, context.play(script, between=between), situation)
    if violation:
        require_repeat(context, script, plain)
    return violation


def require_repeat(context: RuleContext, script: Script, first: Episode) -> None:
    """Before a difference is blamed on what was changed, it must go when nothing is."""
    for _ in range(_CONTROLS):
        if change := divergence(first, context.play(script)):
            raise Undecided(f"Two plays differ even when nothing is changed: {change}.")


def as_ignored_seed(violation: Violation) -> Violation:
    """It is only a warning where the trainer, like TRL, passes no seed itself."""
    return replace(violation, severity=Severity.WARNING, fix=_IGNORED_SEED_FIX)
