"""Makes a failing trial simpler.

Simpler means, in this order: fewer episodes, fewer steps, fewer changes of action, and more
actions that are the calmest one.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from rlvet.core.trial import Script, Sighting, Trial

Attempt = Callable[[Trial], Sighting | None]
_MOST_CONSTANTS = 6
_SEEDS_TRIED = 12  # In place of an unseeded reset and the episodes before it.


def complexity(trial: Trial, calmest: Any) -> tuple[int, int, int, int]:
    scripts = trial.episodes
    changes = sum(a != b for script in scripts for a, b in pairwise(script.actions))
    lively = sum(action != calmest for script in scripts for action in script.actions)
    return len(scripts), trial.steps, changes, lively


def shrink(
    sighting: Sighting, attempt: Attempt, calmest: Any, may_go_on: Callable[[], bool]
) -> Sighting:
    """Return the simplest sighting found. `attempt` plays a trial and says what it showed."""
    best, improved = sighting, True

    def current() -> Trial:
        assert best.trial is not None
        return best.trial

    tried = set()
    while improved:
        improved = False
        for candidate in _candidates(current, calmest):
            if candidate.episodes[0].seed is None:
                continue  # It could fail again only by luck.
            bar = complexity(current(), calmest)
            key = hash(repr(candidate.episodes))
            if key in tried or complexity(candidate, calmest) >= bar:
                continue
            if not may_go_on():
                return best
            tried.add(key)
            seen = attempt(candidate)
            if seen and seen.trial and complexity(seen.trial, calmest) < bar:
                best, improved = seen, True
    return best


def _candidates(current: Callable[[], Trial], calmest: Any) -> Iterator[Trial]:
    """Each candidate is made from the best trial so far, so a success carries into the next."""
    if current().episodes[-1].seed is None:
        for seed in range(_SEEDS_TRIED):
            yield replace(current(), episodes=(Script(seed, current().episodes[-1].actions),))
    for start, stop in _spans(lambda: len(current().episodes) - 1):
        scripts = current().episodes
        yield replace(current(), episodes=scripts[:start] + scripts[stop:])
    for place in reversed(range(len(current().episodes))):

        def actions(place: int = place) -> tuple[Any, ...]:
            return current().episodes[min(place, len(current().episodes) - 1)].actions

        for simpler in _simpler_actions(actions, calmest):
            scripts = current().episodes
            if place < len(scripts):
                script = Script(scripts[place].seed, simpler)
                yield replace(current(), episodes=(*scripts[:place], script, *scripts[place + 1 :]))


def _simpler_actions(
    actions: Callable[[], tuple[Any, ...]], calmest: Any
) -> Iterator[tuple[Any, ...]]:
    yield ()
    yield actions()[-1:]
    distinct = {repr(action): action for action in (calmest, *reversed(actions()))}
    for action in list(distinct.values())[:_MOST_CONSTANTS]:
        yield (action,) * len(actions())
    for start, stop in _spans(lambda: len(actions())):
        yield actions()[:start] + actions()[stop:]
    for start, stop in _spans(lambda: len(actions())):
        for filler in (calmest, *actions()[max(0, start - 1) : start]):
            yield actions()[:start] + (filler,) * len(actions()[start:stop]) + actions()[stop:]


def _spans(length: Callable[[], int]) -> Iterator[tuple[int, int]]:
    """Yield the whole, its halves, its quarters and so on, from the end, as the length shrinks."""
    width = length()
    while width:
        stop = length()
        while stop > 0:
            yield max(0, stop - width), stop
            stop = min(stop - width, length())
        width //= 2
