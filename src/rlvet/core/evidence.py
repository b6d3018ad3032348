"""A finding's proof, as saved: plain JSON that `rlvet replay` can run again."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from rlvet.core.errors import UsageError
from rlvet.core.files import FORMAT, read_document, texts, to_text, typed
from rlvet.core.illustrations import numbers
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.violation import Severity

_NEED = re.compile(r"--(target|goal|policy|invariant|reward|action-class|(reset-)?kwarg .+)")
_HOW_FORMAT_1_WAS_PLAYED = {"always_seeds": True, "most_rows": 10_000}


@dataclass(frozen=True, slots=True)
class Evidence:
    """How to build the environment, what to play on it, and what was seen."""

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
    needs: tuple[str, ...] = ()  # Options that could not be saved, such as "--kwarg api_key".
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
    reward_weights: tuple[float, ...] = ()
    repeatable: bool = True
    step_timeout: float = 10.0
    memory: int | None = None
    frames: tuple[str, ...] = ()
    trace: tuple[str, ...] = ()
    output: str = ""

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
        return {"format": FORMAT, **fields, **lists}

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        """Raises ValueError naming the field that is wrong."""
        if typed(saved, "format", int, 1) == 1:
            saved = saved | _HOW_FORMAT_1_WAS_PLAYED
        return cls(
            rule=typed(saved, "rule", str),
            target=typed(saved, "target", str),
            message=typed(saved, "message", str),
            severity=Severity(typed(saved, "severity", str, "error")),
            episodes=tuple(map(_script, typed(saved, "episodes", list))),
            details=typed(saved, "details", dict, {}),
            step=typed(saved, "step", int | None, None),
            shrunk_from=typed(saved, "shrunk_from", int | None, None),
            recurred=typed(saved, "recurred", bool | None, None),
            importable=typed(saved, "importable", bool, True),
            directory=typed(saved, "directory", str, "."),
            kwargs=_literals(saved, "kwargs"),
            reset_kwargs=_literals(saved, "reset_kwargs"),
            invariants=texts(saved, "invariants"),
            goal=typed(saved, "goal", str | None, None),
            policy=typed(saved, "policy", str | None, None),
            needs=_needs(saved),
            gamma=typed(saved, "gamma", int | float | None, None),
            reward=typed(saved, "reward", str | None, None),
            reward_range=tuple(typed(saved, "reward_range", list, ())),
            dataset=typed(saved, "dataset", str | None, None),
            rows=tuple(typed(saved, "rows", list, ())),
            skip_tools=texts(saved, "skip_tools"),
            allow_tools=texts(saved, "allow_tools"),
            max_completion_length=typed(saved, "max_completion_length", int | None, None),
            action_class=typed(saved, "action_class", str | None, None),
            always_seeds=typed(saved, "always_seeds", bool, False),
            most_rows=typed(saved, "most_rows", int | None, None),
            reward_weights=numbers(saved, "reward_weights"),
            repeatable=typed(saved, "repeatable", bool, True),
            step_timeout=typed(saved, "step_timeout", int | float, 10.0),
            memory=typed(saved, "memory", int | None, None),
            frames=texts(saved, "frames"),
            trace=texts(saved, "trace"),
            output=typed(saved, "output", str, ""),
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_document(Path(path), read_document(Path(path)))

    @classmethod
    def from_document(cls, path: Path, saved: dict[str, Any]) -> Self:
        if "findings" in saved:
            raise UsageError(
                f'{path} is a whole report. Give the file named by a finding\'s "evidence_file".'
            )
        try:
            return cls.from_dict(saved)
        except ValueError as error:
            raise UsageError(f"{path} is not usable evidence: {error}.") from None


def _script(saved: Any) -> Script:
    seed = typed(saved, "seed", int | None)
    if seed is not None and seed < 0:
        raise ValueError(f'"seed" is negative ({seed})')
    return Script(seed, tuple(typed(saved, "actions", list)))


def _needs(saved: Any) -> tuple[str, ...]:
    needs = texts(saved, "needs")
    if not all(map(_NEED.fullmatch, needs)):
        raise ValueError('"needs" holds something that is no option of `rlvet replay`')
    return needs


def _literals(saved: Any, key: str) -> dict[str, str]:
    values = typed(saved, key, dict, {})
    return {name: typed(values, name, str) for name in values}
