"""Finds the first place where two values, or two episodes, differ."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlvet.core.episode import Episode
from rlvet.core.team import TeamEpisode, Turn
from rlvet.core.wording import moment, show
from rlvet.rollout.membership import Digest, entry_name

_ROUNDING = 1e-5  # The tolerance of Gymnasium's own checker.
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

    def __str__(self) -> str:
        return f"{moment(self.step)}, {self.name} was {self.first} and then {self.second}"


def difference(first: Any, second: Any, name: str = "") -> Difference | None:
    """NaN equals NaN here. Objects with no notion of equality are taken as equal."""
    if first is second:
        return None
    if isinstance(first, _NUMBERS) and isinstance(second, _NUMBERS):
        return _numeric_difference(np.asarray(first), np.asarray(second), name)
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
    found = [change for pair in pairs if (change := difference(*pair))]
    return min(found, key=lambda change: change.slight, default=None)


def _text_difference(first: str, second: str, name: str) -> Difference:
    """Quote both round the place where they part."""
    pairs = enumerate(zip(first, second, strict=False))
    place = next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)))
    start, stop = max(0, place - _CONTEXT), place + _CONTEXT

    def excerpt(text: str) -> str:
        return "..." * bool(start) + repr(text[start:stop]) + "..." * (len(text) > stop)

    return Difference(name, excerpt(first), excerpt(second))


def _numeric_difference(first: np.ndarray, second: np.ndarray, name: str) -> Difference | None:
    if first.shape != second.shape:
        return Difference(f"the shape of {name}", str(first.shape), str(second.shape))
    if first.tobytes() == second.tobytes():
        return None
    if first.dtype.kind not in "biuf" or second.dtype.kind not in "biuf":
        return difference(first.tolist(), second.tolist(), name)
    unequal = (first != second) & ((first == first) | (second == second))
    if not unequal.any():
        return None
    large = unequal & ~np.isclose(first, second, _ROUNDING, _ROUNDING)
    slight = not large.any() and first.dtype.kind == "f"
    position = np.unravel_index(np.argmax(large if large.any() else unequal), first.shape)
    write = str if slight else show
    return Difference(
        entry_name(name, position), write(first[position]), write(second[position]), slight
    )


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
    """Compare what two episodes returned at one step."""
    if isinstance(first, TeamEpisode) and isinstance(second, TeamEpisode):
        found = _turn_difference(first.turns[step], second.turns[step])
        return found and replace(found, step=step)
    found = difference(first.observations[step], second.observations[step], "observation")
    if step and not found:
        row = step - 1
        for name, a, b in (
            ("the reward", first.rewards[row], second.rewards[row]),
            ("terminated", first.terminations[row], second.terminations[row]),
            ("truncated", first.truncations[row], second.truncations[row]),
        ):
            if not (type(a) is float is type(b) and a == b) and (found := difference(a, b, name)):
                break
    return found and replace(found, step=step)


def _turn_difference(first: Turn, second: Turn) -> Difference | None:
    if set(first.to_act) != set(second.to_act):
        return Difference(
            "the list of agents to act", show([*first.to_act]), show([*second.to_act])
        )
    columns = ("observations", "rewards", "terminations", "truncations")
    found = (difference(getattr(first, name), getattr(second, name), name) for name in columns)
    return next(filter(None, found), None)


def episode_difference(first: Episode, second: Episode) -> Difference | None:
    """Compare what a learner sees of two plays of one script: everything but `info`."""
    shared = min(len(first.observations), len(second.observations))
    for step in range(shared):
        if found := step_difference(first, second, step):
            return found
    outcomes = [
        f"a failure ({episode.fault.message})"
        if episode.fault and episode.fault.step == shared
        else "a normal return"
        for episode in (first, second)
    ]
    if outcomes.count("a normal return") == 1:
        return Difference("the outcome", outcomes[0], outcomes[1], step=shared)
    return None
