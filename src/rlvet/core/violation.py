"""What a rule saw, and how serious it is."""

from dataclasses import dataclass
from enum import StrEnum

from rlvet.core.reproducer import Reproducer, Script


class Severity(StrEnum):
    """An error is certain, a warning may be intended, and a note is only worth knowing.

    A note gets no evidence file, and is replayed only where that shrinks it.
    """

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the most serious."""
        return list(Severity).index(self)


@dataclass(frozen=True, slots=True)
class Violation:
    """A fault as a rule saw it. Once it has been shrunk and replayed, it becomes a `Finding`."""

    message: str
    reproducer: Reproducer | None = None  # None where the fault shows without playing.
    step: int | None = None
    severity: Severity | None = None  # Overrides the rule's usual one.
    fix: str | None = None  # Likewise.
    cause: str = ""  # Tells one rule's distinct faults apart, so that each is reported.
    frames: tuple[str, ...] = ()
    trace: tuple[str, ...] = ()  # The last steps as text, for when no seed can bring them back.
    output: str = ""
    earlier: tuple[Script, ...] = ()  # What the instance had played before the reproducer.
    recurred: bool | None = None  # None until it has been replayed.
    shrunk_from: int | None = None  # The step at which it was first seen.
