"""The seeds and actions that bring a fault back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Script:
    """One episode to play: a seed for `reset`, then actions in their JSON form."""

    seed: int | None
    actions: tuple[Any, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        # A custom space's actions may be the user's own objects, which only a worker may import.
        return Script, (self.seed, tuple(json.loads(json.dumps(self.actions, default=repr))))


@dataclass(frozen=True, slots=True)
class Reproducer:
    """Episodes to play in order on one instance, and whatever else a rule needs to judge them."""

    episodes: tuple[Script, ...]
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        return sum(len(script.actions) for script in self.episodes)

    @classmethod
    def from_last_seed(cls, history: Sequence[Script]) -> tuple["Reproducer", tuple[Script, ...]]:
        """Split an instance's history into what its last episode depends on, and the rest."""
        start = max((i for i, script in enumerate(history) if script.seed is not None), default=0)
        return cls(tuple(history[start:])), tuple(history[:start])
