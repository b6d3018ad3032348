"""Makes a failing reproducer simpler.

Simpler means, in this order: fewer episodes, fewer steps, fewer changes of action, and more
actions that are the no-op.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Violation

Actions = tuple[Any, ...]
Attempt = Callable[[Reproducer], Violation | None]
_MOST_CONSTANTS = 6
_SEEDS_TRIED = 12  # In place of an unseeded reset and the episodes before it.


def complexity(reproducer: Reproducer, no_op: Any) -> tuple[int, int, int, int]:
    scripts = reproducer.episodes
    changes = sum(a != b for script in scripts for a, b in pairwise(script.actions))
    lively = sum(action != no_op for script in scripts for action in script.actions)
    return len(scripts), reproducer.steps, changes, lively


def shrink(
    violation: Violation,
    attempt: Attempt,
    no_op: Any,
    most_attempts: int,
    may_go_on: Callable[[], bool],
) -> Violation:
    """Return the simplest violation found. `attempt` plays a reproducer and says what it showed."""
    best, improved = violation, True

    def current() -> Reproducer:
        assert best.reproducer is not None
        return best.reproducer

    tried: set[int] = set()
    while improved:
        improved = False
        for candidate in _candidates(current, no_op):
            if len(tried) >= most_attempts or not may_go_on():
                return best
            if candidate.episodes[0].seed is None:
                continue  # It could fail again only by luck.
            bar = complexity(current(), no_op)
            key = hash(repr(candidate.episodes))
            if key in tried or complexity(candidate, no_op) >= bar:
                continue
            tried.add(key)
            seen = attempt(candidate)
            if seen and seen.reproducer and complexity(seen.reproducer, no_op) < bar:
                best, improved = seen, True
    return best


def _candidates(current: Callable[[], Reproducer], no_op: Any) -> Iterator[Reproducer]:
    """Each candidate comes from the best reproducer so far, so a success carries over."""
    if current().episodes[-1].seed is None:
        for seed in range(_SEEDS_TRIED):
            yield replace(current(), episodes=(Script(seed, current().episodes[-1].actions),))
    for start, stop in spans(lambda: len(current().episodes) - 1):
        scripts = current().episodes
        yield replace(current(), episodes=scripts[:start] + scripts[stop:])
    for place in reversed(range(len(current().episodes))):

        def actions(place: int = place) -> Actions:
            return current().episodes[min(place, len(current().episodes) - 1)].actions

        for simpler in _simpler_actions(actions, no_op):
            scripts = current().episodes
            if place < len(scripts):
                script = Script(scripts[place].seed, simpler)
                yield replace(current(), episodes=(*scripts[:place], script, *scripts[place + 1 :]))


def _simpler_actions(actions: Callable[[], Actions], no_op: Any) -> Iterator[Actions]:
    yield ()
    yield actions()[-1:]
    distinct = {repr(action): action for action in (no_op, *reversed(actions()))}
    for action in list(distinct.values())[:_MOST_CONSTANTS]:
        yield (action,) * len(actions())
    # Each candidate costs the episode's length, so those that cannot help are never built.
    yield from _with_a_span_cut(actions)
    yield from _with_a_span_filled(actions, no_op)


def _with_a_span_cut(actions: Callable[[], Actions]) -> Iterator[Actions]:
    previous = None
    for start, stop in spans(lambda: len(actions())):
        whole = actions()
        cut = whole[start:stop]
        # Cutting either of two equal neighbours leaves the same actions.
        if previous != (len(whole), stop, cut):
            yield whole[:start] + whole[stop:]
        previous = len(whole), start, cut


def _with_a_span_filled(actions: Callable[[], Actions], no_op: Any) -> Iterator[Actions]:
    for start, stop in spans(lambda: len(actions())):
        # Where one action is held from before the span to after it, a filler only adds changes.
        if start and actions()[start - 1 : stop] == actions()[start : stop + 1]:
            continue
        for filler in (no_op, *actions()[max(0, start - 1) : start]):
            yield actions()[:start] + (filler,) * len(actions()[start:stop]) + actions()[stop:]


def spans(length: Callable[[], int]) -> Iterator[tuple[int, int]]:
    """Yield the whole, its halves, its quarters and so on, from the end, as the length shrinks."""
    width = length()
    while width:
        stop = length()
        while stop > 0:
            yield max(0, stop - width), stop
            stop = min(stop - width, length())
        width //= 2
