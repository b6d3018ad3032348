"""Watches objects that have changed hands, to see whether the environment later writes to them."""

from collections import deque
from collections.abc import Callable
from typing import Any

from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Violation
from rlvet.core.wording import call_name
from rlvet.rollout.context import RuleContext
from rlvet.rollout.difference import difference
from rlvet.rollout.snapshot import snapshot

_REMEMBERED = 3  # Enough to catch two buffers used in turn.
_MOST_REMEMBERED = 16


def find_overwrite(
    context: RuleContext, reproducer: Reproducer, name: str, pick: Callable[[], Any]
) -> Violation | None:
    """Play the reproducer and reset once more. `pick` gives the object from the latest call."""
    session = context.session
    # Where agents take turns, a buffer is next written a whole round later.
    agents = len(session.adapter.roster)
    held: deque[tuple[int, Any, Any]] = deque(maxlen=min(_REMEMBERED * agents, _MOST_REMEMBERED))
    found: list[tuple[int, str]] = []

    def look() -> None:
        now = session.episode.length
        for step, original, copy in () if found else held:
            if change := difference(copy, snapshot(original), name):
                returned = f"step {step}" if step else "reset()"
                message = (
                    f"{change.name} was {change.first} when {returned} returned it. A later "
                    f"{call_name(now)} changed that same object to {change.second}."
                )
                found.append((now or step, message))
                break
        if not found:
            held.append((now, pick(), snapshot(pick())))

    script = reproducer.episodes[-1]
    episode = context.play(script, between=look)
    # Vector wrappers keep the final observation across the next reset.
    context.play(Script((script.seed or 0) + 1), between=look)
    if not found:
        return None
    step, message = found[0]
    return Violation(message, Reproducer((session.script(episode, step),)), step)
