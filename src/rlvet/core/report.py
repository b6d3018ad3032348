"""The result of an audit."""

import statistics
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Any, Self, TypeVar

from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.files import FORMAT, read_document, to_text, typed, write_atomically
from rlvet.core.kinds import Kind
from rlvet.core.trial import Severity


class Status(StrEnum):
    """How a rule came out. A whole audit is never `skipped`."""

    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault: what happened, why it matters, what to do, and the proof."""

    rule: str
    family: str
    severity: Severity
    message: str
    why: str
    fix: str
    evidence: Evidence
    evidence_file: str | None = None
    replay: str | None = None  # The shell command that runs the evidence again.

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {**values, "evidence": self.evidence.to_dict()}

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        words = {key: typed(saved, key, str) for key in ("rule", "family", "message", "why", "fix")}
        return cls(
            **words,
            severity=Severity(typed(saved, "severity", str)),
            evidence=Evidence.from_dict(typed(saved, "evidence", dict)),
            evidence_file=typed(saved, "evidence_file", str | None, None),
            replay=typed(saved, "replay", str | None, None),
        )


@dataclass(frozen=True, slots=True)
class RuleResult:
    """What became of one rule, and why."""

    rule: str
    family: str
    status: Status
    reason: str

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        words = {key: typed(saved, key, str) for key in ("rule", "family", "reason")}
        return cls(**words, status=Status(typed(saved, "status", str)))


@dataclass(frozen=True, slots=True)
class Baseline:
    """A policy's mean return on fresh seeds, with a 95% interval: a number to beat."""

    name: str
    mean: float
    low: float
    high: float
    episodes: int
    training_steps: int
    horizon: int  # Episodes were stopped here if they had not ended.
    gamma: float | None  # None for plain totals.


@dataclass(frozen=True, slots=True)
class PolicyTried:
    """A policy that the search for hacks met, with its means on the search's own seeds."""

    description: str
    method: str
    episodes: int
    mean_return: float
    mean_goal: float | None


@dataclass(frozen=True, slots=True)
class Search:
    """How hard the search for hacks tried."""

    effort: str
    policies: tuple[PolicyTried, ...]

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        policies = (_record(PolicyTried, one) for one in typed(saved, "policies", list))
        return cls(typed(saved, "effort", str), tuple(policies))


@dataclass(frozen=True, slots=True)
class Group:
    """The scores of several rollouts of one prompt, which GRPO compares with one another."""

    seed: int
    rewards: tuple[float, ...]
    row: int | None = None  # Of the dataset, from 1.

    @property
    def mean(self) -> float:
        return statistics.fmean(self.rewards)

    @property
    def deviation(self) -> float:
        return statistics.stdev(self.rewards)

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        rewards = typed(saved, "rewards", list)
        if len(rewards) < 2 or not all(isinstance(reward, int | float) for reward in rewards):
            raise ValueError('"rewards" is not a list of two or more numbers')
        return cls(typed(saved, "seed", int), tuple(rewards), typed(saved, "row", int | None, None))


Record = TypeVar("Record", Baseline, PolicyTried)


def _record(kind: type[Record], saved: Any) -> Record:
    values = {}
    for field in fields(kind):
        is_real = isinstance(0.5, field.type)  # type: ignore[arg-type]
        values[field.name] = typed(saved, field.name, (field.type, int) if is_real else field.type)
    return kind(**values)


@dataclass(frozen=True, slots=True)
class Report:
    """Everything that one audit found and tried."""

    target: str
    findings: tuple[Finding, ...]
    rules: tuple[RuleResult, ...]
    steps: int
    seed: int
    seconds: float
    cut_short: str | None = None  # Why less was done than asked, and how to repeat this run.
    interrupted: bool = False
    output: str = ""  # The end of what the environment printed.
    baselines: tuple[Baseline, ...] = ()
    search: Search | None = None
    groups: tuple[Group, ...] = ()
    kind: Kind | None = None  # None for a trainer.

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(found for found in self.findings if found.severity is Severity.ERROR)

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(found for found in self.findings if found.severity is Severity.WARNING)

    @property
    def verdict(self) -> Status:
        """Failed on any error. Passed only if some rule ran and none was left undecided."""
        statuses = {result.status for result in self.rules}
        if self.errors:
            return Status.FAILED
        if self.interrupted or Status.INCONCLUSIVE in statuses or statuses <= {Status.SKIPPED}:
            return Status.INCONCLUSIVE
        return Status.PASSED

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "target": self.target,
            "verdict": self.verdict,
            "steps": self.steps,
            "seed": self.seed,
            "seconds": self.seconds,
            "cut_short": self.cut_short,
            "interrupted": self.interrupted,
            "findings": [finding.to_dict() for finding in self.findings],
            "rules": [asdict(result) for result in self.rules],
            "baselines": [asdict(baseline) for baseline in self.baselines],
            "search": self.search and asdict(self.search),
            "groups": [asdict(group) for group in self.groups],
            "kind": self.kind,
            "output": self.output,
        }

    def save(self, path: str | Path) -> None:
        """Write the report as JSON."""
        write_atomically(Path(path), to_text(self.to_dict()).encode())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a report that this or any earlier version saved."""
        saved = read_document(Path(path))
        try:
            return cls(
                target=typed(saved, "target", str),
                findings=tuple(map(Finding.from_dict, typed(saved, "findings", list))),
                rules=tuple(map(RuleResult.from_dict, typed(saved, "rules", list))),
                steps=typed(saved, "steps", int),
                seed=typed(saved, "seed", int),
                seconds=typed(saved, "seconds", int | float),
                cut_short=typed(saved, "cut_short", str | None, None),
                interrupted=typed(saved, "interrupted", bool, False),
                output=typed(saved, "output", str, ""),
                baselines=tuple(
                    _record(Baseline, row) for row in typed(saved, "baselines", list, ())
                ),
                search=Search.from_dict(saved["search"]) if saved.get("search") else None,
                groups=tuple(map(Group.from_dict, typed(saved, "groups", list, ()))),
                kind=Kind(saved["kind"]) if saved.get("kind") else None,
            )
        except ValueError as error:
            raise UsageError(f"{path} is not a usable report: {error}.") from None
