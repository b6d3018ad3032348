"""What to play, and what a rule saw when it was played."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Severity(StrEnum):
    """An error is certain, a warning may be intended, and a note is only worth knowing."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the most serious."""
        return list(Severity).index(self)


@dataclass(frozen=True, slots=True)
class Script:
    """One episode to play: a seed for `reset`, then actions in their JSON form."""

    seed: int | None
    actions: tuple[Any, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        # A custom space's actions may be the user's own objects, which only a worker may import.
        return Script, (self.seed, tuple(json.loads(json.dumps(self.actions, default=repr))))


@dataclass(frozen=True, slots=True)
class Trial:
    """Episodes to play in order on one instance, and whatever else a rule needs to judge them."""

    episodes: tuple[Script, ...]
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        return sum(len(script.actions) for script in self.episodes)

    @classmethod
    def from_last_seed(cls, history: Sequence[Script]) -> tuple["Trial", tuple[Script, ...]]:
        """Split an instance's history into what its last episode depends on, and the rest."""
        start = max((i for i, script in enumerate(history) if script.seed is not None), default=0)
        return cls(tuple(history[start:])), tuple(history[:start])


@dataclass(frozen=True, slots=True)
class Sighting:
    """A fault as a rule saw it, before it is shrunk and replayed."""

    message: str
    trial: Trial | None = None  # None where the fault shows without playing.
    step: int | None = None
    severity: Severity | None = None  # Overrides the rule's usual one.
    fix: str | None = None  # Likewise.
    cause: str = ""  # Tells one rule's distinct faults apart, so that each is reported.
    frames: tuple[str, ...] = ()
    trace: tuple[str, ...] = ()  # The last steps as text, for when no seed can bring them back.
    output: str = ""
    earlier: tuple[Script, ...] = ()  # What the instance had played before the trial.
