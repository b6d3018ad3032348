"""What to audit: everything a worker needs to build and drive the environment."""

from dataclasses import dataclass, field
from typing import Any

from rlvet.core.rows import Rows


@dataclass(frozen=True, slots=True)
class ObjectRef:
    """Names one of the user's objects, to be loaded only inside a worker."""

    text: str  # `file.py:attr`, `module:attr` or an id; only a label unless `importable`.
    pickled: bytes | None = field(default=None, repr=False)
    importable: bool = True
    secrets: frozenset[str] = field(default=frozenset(), repr=False)  # Those in `pickled`.


@dataclass(frozen=True, slots=True)
class ToolOptions:
    """What only a tool environment needs."""

    reward: ObjectRef | None = None
    reward_range: tuple[float, float] | None = None
    dataset: str | None = None  # The file or the `file.py:attr` that the rows come from, if any.
    rows: Rows = field(default_factory=Rows, repr=False)
    skip_tools: tuple[str, ...] = ()
    allow_tools: tuple[str, ...] = ()
    max_completion_length: int | None = None
    action_class: ObjectRef | None = None  # An OpenEnv environment's, where no hint names it.
    # Evidence in format 1 was played with both of these, and is replayed so.
    always_seeds: bool = field(default=False, compare=False)  # Even if no column is a seed.
    most_rows: int | None = field(default=None, compare=False)  # Later rows are left out.

    def mention_row(self, seed: int | None) -> str:
        """Return what ends a finding's message, to say which row its seed played."""
        if seed is None or len(self.rows) < 2:
            return ""
        return f" (With {self.place_of(seed % len(self.rows))}.)"

    def place_of(self, index: int) -> str:
        return f"{self.rows.place_of(index)} of {self.dataset or 'the dataset'}"


@dataclass(frozen=True, slots=True)
class TextOptions:
    """What only a reward on text needs. It shares its dataset and range with `ToolOptions`."""

    answer: str | ObjectRef | None = None  # A column, or a function of the row.
    answer_format: str | None = None  # A completion with {answer} in it.
    completions: str | None = None  # The path of a trainer's log.

    @property
    def answer_function(self) -> ObjectRef | None:
        return self.answer if isinstance(self.answer, ObjectRef) else None


@dataclass(frozen=True, slots=True)
class Permissions:
    """What the user lets the code under test do to their files."""

    allow_write: tuple[str, ...] = ()  # Paths where a write is real.
    unprotected: bool = False  # Tools may be called where the kernel cannot guard the files.


@dataclass(frozen=True, slots=True)
class Target:
    """The environment, and the user's functions that go with it."""

    source: ObjectRef  # Of the environment, the trainer or the collector.
    kwargs: dict[str, Any] = field(default_factory=dict)
    reset_kwargs: dict[str, Any] = field(default_factory=dict)
    invariants: tuple[ObjectRef, ...] = ()
    policies: tuple[ObjectRef, ...] = ()
    goal: ObjectRef | None = None
    gamma: float | None = None
    nondeterministic: bool = False
    directory: str = "."  # Where relative paths start.
    tools: ToolOptions = ToolOptions()
    text: TextOptions = TextOptions()
    reward_weights: tuple[float, ...] = ()  # For a vector reward's entries, or reward functions.
    permissions: Permissions = Permissions()

    @property
    def policy(self) -> ObjectRef | None:
        """The first, for the rules that have use for only one."""
        return self.policies[0] if self.policies else None

    @property
    def references(self) -> list[ObjectRef]:
        """The environment, and each function or class that goes with it."""
        functions = (self.goal, *self.policies, self.tools.reward, self.tools.action_class)
        return [
            one
            for one in (self.source, *functions, self.text.answer_function, *self.invariants)
            if one
        ]
