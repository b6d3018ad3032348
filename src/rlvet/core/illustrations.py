"""What a report keeps so that it can be drawn without running the environment again."""

import sys
from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta

from rlvet.core.files import Finite

LARGEST_ANIMATION = 1_000_000  # Bytes of GIF.
GifInBase64 = Annotated[
    str, Meta(max_length=2 * LARGEST_ANIMATION, pattern=r"\AR0lGOD[A-Za-z0-9+/]*={0,2}\Z")
]


def is_number(value: Any) -> bool:
    """Python's JSON reader also gives NaN, infinities, and integers too large for a float."""
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max


@dataclass(frozen=True, slots=True)
class Curve:
    """A quantity against the number of steps taken."""

    name: str
    steps: tuple[Finite, ...] = ()
    values: tuple[Finite, ...] = ()

    def __post_init__(self) -> None:
        if len(self.steps) != len(self.values):
            raise ValueError('A curve\'s "steps" and "values" differ in length')


@dataclass(frozen=True, slots=True)
class Row:
    """One step of a trace, as text. Step 0 is the reset."""

    step: int
    action: str
    observation: str
    reward: str
    frame: str = ""  # What an environment that renders as text drew.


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
    animation: GifInBase64 | None = None
