"""What a report keeps so that it can be drawn without running the environment again."""

import re
import sys
from dataclasses import dataclass
from typing import Any, Self

from rlvet.core.files import typed

LARGEST_ANIMATION = 1_000_000  # Bytes of GIF.
_GIF_IN_BASE64 = re.compile(r"R0lGOD[A-Za-z0-9+/]*={0,2}")


def is_number(value: Any) -> bool:
    """Python's JSON reader also gives NaN, infinities, and integers too large for a float."""
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max


def number(saved: Any, key: str, *, optional: bool = False) -> Any:
    value = typed(saved, key, object, None if optional else ...)
    if not is_number(value) and not (optional and value is None):
        raise ValueError(f'"{key}" is not a finite number')
    return value


def numbers(saved: Any, key: str) -> tuple[float, ...]:
    """Return an optional list of finite numbers."""
    values = typed(saved, key, list, ())
    if not all(map(is_number, values)):
        raise ValueError(f'"{key}" is not a list of finite numbers')
    return tuple(values)


@dataclass(frozen=True, slots=True)
class Curve:
    """A quantity against the number of steps taken."""

    name: str
    steps: tuple[float, ...] = ()
    values: tuple[float, ...] = ()

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        steps, values = numbers(saved, "steps"), numbers(saved, "values")
        if len(steps) != len(values):
            raise ValueError('a curve\'s "steps" and "values" differ in length')
        return cls(typed(saved, "name", str), steps, values)


@dataclass(frozen=True, slots=True)
class Row:
    """One step of a trace, as text. Step 0 is the reset."""

    step: int
    action: str
    observation: str
    reward: str
    frame: str = ""  # What an environment that renders as text drew.

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        words = {key: typed(saved, key, str) for key in ("action", "observation", "reward")}
        return cls(typed(saved, "step", int), **words, frame=typed(saved, "frame", str, ""))


@dataclass(frozen=True, slots=True)
class Trace:
    """One episode, played to be shown."""

    label: str
    seed: int | None
    length: int
    ending: str  # "terminated", "truncated", "stopped" or "failed".
    rows: tuple[Row, ...]  # Of a long episode, only those at each end.
    reward: Curve  # The total so far, undiscounted.
    goal: Curve | None = None
    animation: str | None = None  # A GIF, in base64.

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        animation = typed(saved, "animation", str | None, None)
        if animation is not None:
            if len(animation) > 2 * LARGEST_ANIMATION:
                raise ValueError(f'"animation" is over {2 * LARGEST_ANIMATION:,} characters long')
            if not _GIF_IN_BASE64.fullmatch(animation):
                raise ValueError('"animation" is not a GIF in base64')
        goal = typed(saved, "goal", dict | None, None)
        return cls(
            label=typed(saved, "label", str),
            seed=typed(saved, "seed", int | None),
            length=typed(saved, "length", int),
            ending=typed(saved, "ending", str),
            rows=tuple(map(Row.from_dict, typed(saved, "rows", list))),
            reward=Curve.from_dict(typed(saved, "reward", dict)),
            goal=None if goal is None else Curve.from_dict(goal),
            animation=animation,
        )
