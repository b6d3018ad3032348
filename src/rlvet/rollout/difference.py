"""Finds the first place where two values, or two episodes, differ."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlvet.core.episode import Episode
from rlvet.core.wording import moment, show
from rlvet.kinds.registry import handler_for
from rlvet.rollout.membership import Digest, entry_name
from rlvet.rollout.rounding import accumulated

_SLIGHT = 1e-5  # The tolerance of Gymnasium's own checker.
_NOISE = 1e-13  # Doubles that are as close as this count as equal.
_CONTEXT = 40  # Characters.
_COMPARABLE = (str, bytes, Digest, set, frozenset)
_NUMBERS = (int, float, np.number, np.bool_, np.ndarray)
Entry = tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    name: str
    first: str
    second: str
    slight: bool = False  # No larger than floating-point rounding.
    step: int = 0
    gap: float = 0.0  # The size of a slight one.

    def __str__(self) -> str:
        return f"{moment(self.step)}, {self.name} was {self.first} and then {self.second}"


def difference(first: Any, second: Any, name: str = "") -> Difference | None:
    """NaN equals NaN here. Objects with no notion of equality are taken as equal."""
    if first is second:
        return None
    if isinstance(first, _NUMBERS) and isinstance(second, _NUMBERS):
        return _numeric_difference(np.asarray(first), np.asarray(second), name)
    if isinstance(first, Digest) and isinstance(second, Digest) and first != second:
        return _digest_difference(first, second, name)
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        pairs = [(first[key], second[key], f"{name}[{key!r}]") for key in first]
    elif (
        isinstance(first, tuple | list)
        and type(first) is type(second)
        and len(first) == len(second)
    ):
        pairs = [(a, second[place], f"{name}[{place}]") for place, a in enumerate(first)]
    else:
        other_form = type(first) is not type(second) or isinstance(first, dict | tuple | list)
        differs = other_form or (isinstance(first, _COMPARABLE) and first != second)
        if differs and isinstance(first, str) and isinstance(second, str):
            return _text_difference(first, second, name)
        return Difference(name, show(first), show(second)) if differs else None
    return gravest(*(difference(*pair) for pair in pairs))


def gravest(*found: Difference | None) -> Difference | None:
    return min(filter(None, found), key=lambda change: (change.slight, -change.gap), default=None)


def _digest_difference(first: Digest, second: Digest, name: str) -> Difference | None:
    found = Difference(name, show(first), show(second))
    if first.sums is None or second.sums is None or first.shape != second.shape:
        return found
    change = _numeric_difference(first.sums, second.sums, name)
    return change and replace(found, slight=change.slight, gap=change.gap)


def _text_difference(first: str, second: str, name: str) -> Difference:
    """Quote both round the place where they part."""
    pairs = enumerate(zip(first, second, strict=False))
    place = next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)))
    start, stop = max(0, place - _CONTEXT), place + _CONTEXT

    def excerpt(text: str) -> str:
        before = "..." if start else ""
        after = "..." if len(text) > stop else ""
        return f"{before}{text[start:stop]!r}{after}"

    return Difference(name, excerpt(first), excerpt(second))


def _numeric_difference(first: np.ndarray, second: np.ndarray, name: str) -> Difference | None:
    if first.shape != second.shape:
        return Difference(f"the shape of {name}", str(first.shape), str(second.shape))
    if first.tobytes() == second.tobytes():
        return None
    if first.dtype.kind not in "biuf" or second.dtype.kind not in "biuf":
        return difference(first.tolist(), second.tolist(), name)
    unequal = (first != second) & ((first == first) | (second == second))
    large, is_float = unequal, first.dtype.kind == "f"
    if is_float:
        tolerance = max(_SLIGHT, accumulated(first.itemsize))
        with np.errstate(all="ignore"):
            unequal = unequal & ~np.isclose(first, second, _NOISE, _NOISE)
            large = unequal & ~np.isclose(first, second, tolerance, tolerance)
    if not unequal.any():
        return None
    if large.any():
        position = np.unravel_index(np.argmax(large), first.shape)
        return Difference(entry_name(name, position), show(first[position]), show(second[position]))
    with np.errstate(invalid="ignore"):
        gaps = np.where(unequal, np.abs(first - second), 0)
    position = np.unravel_index(np.argmax(gaps), first.shape)
    values = str(first[position]), str(second[position])
    return Difference(entry_name(name, position), *values, slight=True, gap=float(gaps[position]))


def changed_entries(first: Any, second: Any, path: Entry = ()) -> set[Entry]:
    """Return the keys and flat positions that lead to every number that differs."""
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        pairs = [(first[key], second[key], (*path, key)) for key in first]
    elif type(first) is tuple is type(second) and len(first) == len(second):
        pairs = [(a, second[place], (*path, place)) for place, a in enumerate(first)]
    elif not difference(first, second):
        return set()
    elif type(first) is np.ndarray is type(second) and first.shape == second.shape:
        return {(*path, place) for place in np.flatnonzero(first != second).tolist()}
    else:
        return {path}
    return {entry for pair in pairs for entry in changed_entries(*pair)}


def step_difference(first: Episode, second: Episode, step: int) -> Difference | None:
    """Compare the columns of two episodes at one step."""
    found = difference(first.observations[step], second.observations[step], "observation")
    if step and (not found or found.slight):
        row = step - 1
        for name, a, b in (
            ("the reward", first.rewards[row], second.rewards[row]),
            ("terminated", first.terminations[row], second.terminations[row]),
            ("truncated", first.truncations[row], second.truncations[row]),
        ):
            if not (a is b or (type(a) is float is type(b) and a == b)):
                found = gravest(found, difference(a, b, name))
    return found and replace(found, step=step)


def episode_difference(first: Episode, second: Episode) -> Difference | None:
    """Compare what a learner sees of two plays: everything but `info`."""
    return next(_differences(first, second), None)


def divergence(first: Episode, second: Episode) -> Difference | None:
    """Return where two plays that should be the same first differ by more than rounding.

    It is marked as slight if they differed by rounding before, since that may have grown.
    """
    allowance, has_rounded = None, False
    for change in _differences(first, second):
        if change.slight and allowance is None:
            allowance = _allowance(first)
        if not change.slight or change.gap > (allowance or 0.0):
            return replace(change, slight=change.slight or has_rounded)
        has_rounded = True
    return None


def _allowance(episode: Episode) -> float:
    """Go by the coarsest floats and the largest number, as everything is computed from those."""
    arrays = list(_floats([episode.observations, episode.rewards]))
    largest = max((np.abs(a[np.isfinite(a)]).max(initial=0) for a in arrays), default=0)
    return float(largest) * accumulated(min((array.itemsize for array in arrays), default=8))


def _floats(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _floats(item)
    elif isinstance(value, Digest):
        yield from _floats(value.sums)
    elif isinstance(value, _NUMBERS) and (array := np.atleast_1d(value)).dtype.kind == "f":
        yield array


def _differences(first: Episode, second: Episode) -> Iterator[Difference]:
    shared = min(len(first.observations), len(second.observations))
    compare = handler_for(first.kind).step_difference
    yield from filter(None, (compare(first, second, step) for step in range(shared)))
    outcomes = [
        f"a failure ({episode.fault.message})"
        if episode.fault and episode.fault.step == shared
        else "a normal return"
        for episode in (first, second)
    ]
    if outcomes.count("a normal return") == 1:
        yield Difference("the outcome", outcomes[0], outcomes[1], step=shared)
