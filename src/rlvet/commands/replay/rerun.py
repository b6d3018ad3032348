"""What running evidence again showed, and whether that means that its fault is gone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rlvet.commands.catalogue import all_manuals
from rlvet.commands.replay.request import Replayed
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.violation import Violation


@dataclass(frozen=True)
class Rerun:
    violations: Sequence[Violation] = ()  # Of the evidence's own check.
    doubt: str | None = None  # Why seeing none would not show that the fault is gone.
    remark: str = ""  # What to add if it is gone.

    def recurrence(self, evidence: Evidence) -> Violation | None:
        """Return the first violation that is at least as serious as the saved one."""
        usual = all_manuals()[evidence.rule].severity
        for seen in self.violations:
            if (seen.severity or usual).rank <= evidence.severity.rank:
                return seen
        return None

    def conclude(self, evidence: Evidence) -> Replayed:
        """Raises UsageError if it cannot tell."""
        if seen := self.recurrence(evidence):
            return Replayed(seen)
        if self.doubt:
            raise UsageError(self.doubt)
        return Replayed(None, self.remark)


@contextmanager
def blaming_file(path: Path) -> Iterator[None]:
    """For reading saved values, where a message about an option would mislead."""
    try:
        yield
    except (ValueError, UsageError) as error:
        raise UsageError(f"{path} is not usable evidence: {str(error).rstrip('.')}.") from None
