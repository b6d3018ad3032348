"""What each kind of completion earns from a text reward."""

from dataclasses import dataclass

from rlvet.core.files import Finite


@dataclass(frozen=True, slots=True)
class PayRow:
    """Means over some rows of the dataset. None stands for no score."""

    kind: str
    example: str
    rows: int
    terms: tuple[Finite | None, ...]  # Weighted.
    total: Finite | None
    paid_in_full: int | None = None  # Of those rows. None if full pay is not known.


@dataclass(frozen=True, slots=True)
class PayTable:
    setup: str  # How the reward was called, and the answer's column and format.
    terms: tuple[str, ...] = ()
    rows: tuple[PayRow, ...] = ()
    remarks: tuple[str, ...] = ()
