"""The result of `rlvet bench`."""

from dataclasses import asdict, dataclass
from typing import Any

from rlvet.core.files import FORMAT


@dataclass(frozen=True, slots=True)
class Timing:
    """The mean time of one iteration, with a 95% interval over the repeats."""

    name: str
    microseconds: float | None = None
    low: float | None = None
    high: float | None = None
    iterations: int = 0
    skipped: str | None = None  # The reason, if it could not be timed.


@dataclass(frozen=True, slots=True)
class Bench:
    """The four fields after `agents` are for a user's own target."""

    target: str
    repeats: int
    agents: tuple[Timing, ...]
    step: Timing | None = None
    reset: Timing | None = None
    resets_per_step: float | None = None
    hours_per_million_steps: float | None = None
    cautions: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}
