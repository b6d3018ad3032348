"""A finding's proof, as saved: plain JSON that `rlvet replay` can run again."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from msgspec import Meta

from rlvet.core.errors import UsageError
from rlvet.core.files import FORMAT, Finite, converted, read_document, to_text
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity

ReplayOption = Annotated[
    str,
    Meta(
        pattern=r"\A--(target|goal|policy|invariant|reward|action-class|answer|(reset-)?kwarg .+)\Z"
    ),
]
# Format 1 lacks these fields. The values are how its evidence was played.
_FROM_FORMAT_1 = {"format": 2, "always_seeds": True, "most_rows": 10_000}


@dataclass(frozen=True, slots=True)
class Evidence:
    """How to build the environment, what to play on it, and what was seen."""

    format: int = field(default=FORMAT, kw_only=True, repr=False)
    rule: str
    target: str
    message: str
    severity: Severity = Severity.ERROR
    episodes: tuple[Script, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)
    step: int | None = None
    shrunk_from: int | None = None  # The step at which the fault was first seen.
    recurred: bool | None = None  # None if it was not replayed.
    importable: bool = True  # False if the target was an object that has no name to import.
    directory: str = "."
    kwargs: dict[str, str] = field(default_factory=dict)  # Values are Python literals.
    reset_kwargs: dict[str, str] = field(default_factory=dict)
    needs: tuple[ReplayOption, ...] = ()  # What could not be saved, such as "--kwarg api_key".
    invariants: tuple[str, ...] = ()
    goal: str | None = None
    policy: str | None = None
    gamma: float | None = None
    reward: str | None = None
    reward_range: tuple[float, ...] = ()
    dataset: str | None = None
    rows: tuple[dict[str, Any], ...] = ()  # Of a dataset that was given in Python.
    skip_tools: tuple[str, ...] = ()
    allow_tools: tuple[str, ...] = ()
    max_completion_length: int | None = None
    action_class: str | None = None
    always_seeds: bool = False
    most_rows: int | None = None
    reward_weights: tuple[Finite, ...] = ()
    answer: str | None = None
    answer_format: str | None = None
    completions: str | None = None
    repeatable: bool = True
    step_timeout: float = 10.0
    memory: int | None = None
    frames: tuple[str, ...] = ()
    trace: tuple[str, ...] = ()
    output: str = ""

    def __post_init__(self) -> None:
        if any(script.seed is not None and script.seed < 0 for script in self.episodes):
            raise ValueError("An episode's seed is negative")
        if self.format == 1:
            for name, value in _FROM_FORMAT_1.items():
                object.__setattr__(self, name, value)

    @property
    def reproducer(self) -> Reproducer:
        return Reproducer(self.episodes, self.details)

    @property
    def missing(self) -> tuple[str, ...]:
        """The options that a replay must be given."""
        return self.needs if self.importable else ("--target", *self.needs)

    def path_under(self, directory: Path) -> Path:
        """Name the file by its content, so that one run never overwrites another's."""
        digest = hashlib.sha256(to_text(self.to_dict()).encode()).hexdigest()[:8]
        folder = re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(self.target).name).strip(".-")[-80:]
        return directory / (folder or "target") / f"{self.rule}-{digest}.json"

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        fields["episodes"] = [{"seed": s.seed, "actions": list(s.actions)} for s in self.episodes]
        lists = {name: list(value) for name, value in fields.items() if isinstance(value, tuple)}
        return fields | lists

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_document(Path(path), read_document(Path(path)))

    @classmethod
    def from_document(cls, path: Path, saved: dict[str, Any]) -> Self:
        if "findings" in saved:
            raise UsageError(
                f'{path} is a whole report. Give the file named by a finding\'s "evidence_file".'
            )
        return converted(saved, cls, f"{path} is not usable evidence")
