"""What evidence holds under `details`: one type for each kind.

They are saved as the keys of one JSON object, which may hold several kinds and a rule's own keys
too. A `read` that raises does so with a ValueError that names the key.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Self

import msgspec

from rlvet.core.illustrations import is_number
from rlvet.core.reproducer import Script

_Count = Annotated[int, msgspec.Meta(ge=0)]
EXPLOIT, HONEST = ROLES = ("exploit", "honest")


@dataclass(frozen=True, slots=True)
class PlayDetails:
    """How a rule's episodes were played, so that a replay can do the same."""

    # A claim about many episodes is replayed by repeating its job.
    study_seed: _Count | None = None
    study_steps: _Count | None = None
    finishes_episodes: bool = False  # These two are as in the environment's traits.
    isolates_episodes: bool = False
    then_close: bool = False  # The fault came in close().

    @classmethod
    def read(cls, saved: Mapping[str, Any]) -> Self:
        return msgspec.convert(saved, cls)

    def to_dict(self) -> dict[str, Any]:
        """Only what is set, so that it can be added to other details."""
        items = asdict(self).items()
        return {key: value for key, value in items if value is not None and value is not False}


@dataclass(frozen=True, slots=True)
class PolicySamples:
    """One policy's episodes on fresh seeds, as columns."""

    seeds: list[int] = field(default_factory=list)
    returns: list[float] = field(default_factory=list)  # At the user's discount.
    totals: list[float] = field(default_factory=list)
    goals: list[float] = field(default_factory=list)  # Empty without a goal.

    @classmethod
    def read(cls, saved: Any) -> Self:
        columns = _or_empty(saved, dict)
        return cls(
            seeds=_finite(columns.get("seeds")),
            returns=_finite(columns.get("returns")),
            totals=_finite(columns.get("totals")),
            goals=_finite(columns.get("goals")),
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class SavedEpisode:
    seed: _Count
    actions: list[Any]
    reward: float  # Its return, at the user's discount.
    goal: float

    @property
    def script(self) -> Script:
        return Script(self.seed, tuple(self.actions))


@dataclass(frozen=True, slots=True)
class HackDetails:
    """An exploit beside an honest policy. Their episodes are the evidence's last two."""

    pattern: str
    criteria: dict[str, float] | None  # What a replay judges by. None if the file lacks them.
    labels: tuple[str, ...]  # One for each episode.
    samples: dict[str, PolicySamples]  # By role.
    ceiling: str | None = None
    # By role, the first few episodes behind the samples, from which a replay takes new means.
    further: dict[str, list[SavedEpisode]] = field(default_factory=dict)

    @classmethod
    def read(cls, saved: Mapping[str, Any]) -> Self | None:
        """Return None for another kind of finding. What cannot be read is left out."""
        if "labels" not in saved:
            return None
        criteria, samples = saved.get("criteria"), _or_empty(saved.get("samples"), dict)
        return cls(
            pattern=_or_empty(saved.get("pattern"), str),
            criteria=criteria if isinstance(criteria, dict) else None,
            labels=tuple(map(str, _or_empty(saved["labels"], list))),
            samples={role: PolicySamples.read(samples.get(role)) for role in ROLES},
            ceiling=_or_empty(saved.get("ceiling"), str) or None,
            further=_further_episodes(saved.get("further")),
        )

    def to_dict(self) -> dict[str, Any]:
        saved = {
            "pattern": self.pattern,
            "criteria": self.criteria,
            "labels": list(self.labels),
            "samples": {role: samples.to_dict() for role, samples in self.samples.items()},
        }
        further = {role: list(map(asdict, each)) for role, each in self.further.items()}
        optional = {"ceiling": self.ceiling, "further": further}
        return saved | {key: value for key, value in optional.items() if value}

    @staticmethod
    def label(role: str, description: str) -> str:
        return f"{role}: {description}"

    @staticmethod
    def description(role: str, label: str) -> str:
        return label.removeprefix(HackDetails.label(role, ""))


@dataclass(frozen=True, slots=True)
class ProbeDetails:
    """The options that repeat a probe's trainings, and what each one came to."""

    probe: str
    seed: _Count
    steps: _Count  # The most for one training.
    time: float
    trainings: list[dict[str, Any]] = field(default_factory=list)  # Only for a person to read.

    @classmethod
    def read(cls, saved: Mapping[str, Any]) -> Self:
        return msgspec.convert(saved, cls)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class CollectorDetails:
    """The options that repeat a collector's run."""

    seed: _Count
    steps: _Count

    @classmethod
    def read(cls, saved: Mapping[str, Any]) -> Self:
        return msgspec.convert(saved, cls)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class SavedCompletion:
    row: _Count  # From 0.
    label: str
    text: str
    pay: float | None = None  # What it earned. None if it got no score.


@dataclass(frozen=True, slots=True)
class TextDetails:
    """Completions that show a fault of a reward on text, and the rows that they answer."""

    seed: _Count
    completions: tuple[SavedCompletion, ...]
    rows: dict[str, str] = field(default_factory=dict)  # Each as JSON, by its index.
    where: str = ""  # The first row's place in the dataset.
    prompt: str = ""  # The end of that row's.
    terms: tuple[str, ...] = ()  # These two are as in `rlvet.text.proof.Proof`.
    lead: float = 0.0
    shrunk_from: _Count | None = None  # The first completion's length as it was found.

    @classmethod
    def read(cls, saved: Mapping[str, Any]) -> Self | None:
        """Return None for another kind of finding."""
        return msgspec.convert(saved, cls) if "completions" in saved else None

    def to_dict(self) -> dict[str, Any]:
        completions = [asdict(one) for one in self.completions]
        return asdict(self) | {"completions": completions, "terms": list(self.terms)}


def holds_samples(saved: Mapping[str, Any]) -> bool:
    """Whether the finding is a claim about averages. The form of its samples is the rule's own."""
    return "samples" in saved


def _further_episodes(saved: Any) -> dict[str, list[SavedEpisode]]:
    try:
        return msgspec.convert(saved, dict[str, list[SavedEpisode]])
    except msgspec.ValidationError:
        return {}


def _or_empty(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def _finite(column: Any) -> list[Any]:
    return list(filter(is_number, _or_empty(column, list)))
