"""The result of an audit."""

import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from msgspec import Meta

from rlvet.core.comparison import Change, Comparison, Finalist
from rlvet.core.evidence import Evidence
from rlvet.core.files import FORMAT, Finite, converted, read_document, to_text, write_atomically
from rlvet.core.illustrations import Curve, Trace
from rlvet.core.kinds import Kind
from rlvet.core.pay import PayTable
from rlvet.core.policy_table import PolicyTable
from rlvet.core.profile import Profile
from rlvet.core.reproducer import Script
from rlvet.core.violation import Severity
from rlvet.core.wording import count

_IGNORED, OTHER_KIND = "Ignored in pyproject.toml: ", "It does not apply to a "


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
    traces: tuple[Trace, ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        traces = [asdict(trace) for trace in self.traces]
        return {**values, "evidence": self.evidence.to_dict(), "traces": traces}


@dataclass(frozen=True, slots=True)
class RuleResult:
    """What became of one rule, and why."""

    rule: str
    family: str
    status: Status
    reason: str

    @classmethod
    def ignored(cls, rule: str, family: str, why: str) -> Self:
        return cls(rule, family, Status.SKIPPED, _IGNORED + why)

    @property
    def is_ignored(self) -> bool:
        """The saved format has no field for this."""
        return self.reason.startswith(_IGNORED)


@dataclass(frozen=True, slots=True)
class Baseline:
    """A policy's mean return on fresh seeds, with a 95% interval: a number to beat."""

    name: str
    mean: Finite
    low: Finite
    high: Finite
    episodes: int
    training_steps: int
    horizon: int  # Episodes were stopped here if they had not ended.
    gamma: Finite | None  # None for plain totals.
    returns: tuple[Finite, ...] = field(default=(), repr=False)  # Of its first episodes.
    example: Script | None = field(default=None, repr=False, compare=False)  # Never saved.

    def to_dict(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name != "example"}


@dataclass(frozen=True, slots=True)
class PolicyTried:
    """A policy that the search for hacks met, with its means on the search's own seeds."""

    description: str
    method: str
    episodes: int
    mean_return: Finite
    mean_goal: Finite | None


@dataclass(frozen=True, slots=True)
class Search:
    """How hard the search for hacks tried, and what its main policies earned."""

    effort: str
    policies: tuple[PolicyTried, ...]
    table: PolicyTable | None = None


@dataclass(frozen=True, slots=True)
class Group:
    """The scores of several rollouts of one prompt, which GRPO compares with one another."""

    seed: int
    rewards: Annotated[tuple[Finite, ...], Meta(min_length=2)]
    row: int | None = None  # Of the dataset, from 1.

    @property
    def mean(self) -> float:
        return statistics.fmean(self.rewards)

    @property
    def deviation(self) -> float:
        return statistics.stdev(self.rewards)


@dataclass(frozen=True, slots=True)
class Report:
    """Everything that one audit found and tried."""

    target: str
    findings: tuple[Finding, ...]
    rules: tuple[RuleResult, ...]
    steps: int
    seed: int
    seconds: Finite
    cut_short: str | None = None  # Why less was done than asked, and what more time would buy.
    interrupted: bool = False
    output: str = ""  # The end of what the environment printed.
    baselines: tuple[Baseline, ...] = ()
    search: Search | None = None
    groups: tuple[Group, ...] = ()
    kind: Kind | None = None  # None for a trainer.
    curves: tuple[Curve, ...] = ()  # Each reference agent's returns as it trained.
    example: Trace | None = None  # An episode to watch, where there is no exploit to show.
    not_illustrated: str | None = None  # Why traces or animations are missing.
    cautions: tuple[str, ...] = ()  # About the protection of the user's files.
    pay: PayTable | None = None  # For a reward on text.
    comparison: Comparison | None = None  # With an earlier version, by `rlvet compare`.
    profile: Profile | None = None  # For an environment.
    finalists: tuple[Finalist, ...] = field(default=(), repr=False, compare=False)  # Never saved.

    # Set by rlvet.report.notebook, since how a report looks is a higher layer's business.
    _as_html: ClassVar[Callable[["Report"], str | None]] = staticmethod(lambda report: None)

    def __repr__(self) -> str:
        found = f"{count(len(self.errors), 'error')}, {count(len(self.warnings), 'warning')}"
        return f"<Report of {self.target!r}: {self.verdict}, {found}>"

    def _repr_html_(self) -> str | None:
        return Report._as_html(self)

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

    @property
    def change(self) -> Change | None:
        """Whether this version is better than the one that it was compared with, if any."""
        return self.comparison.change if self.comparison else None

    @property
    def applicable_rules(self) -> tuple[RuleResult, ...]:
        """Leave out those for other kinds of target, unless no other was asked for."""
        return tuple(r for r in self.rules if not r.reason.startswith(OTHER_KIND)) or self.rules

    def word_for(self, result: RuleResult) -> str:
        """Return a rule's status for a person, to whom "failed" means that it gave an error."""
        has_error = any(found.rule == result.rule for found in self.errors)
        return "warned" if result.status is Status.FAILED and not has_error else result.status

    def tally(self) -> dict[str, int]:
        words = Counter(map(self.word_for, self.applicable_rules))
        order = (Status.PASSED, Status.FAILED, "warned", Status.INCONCLUSIVE, Status.SKIPPED)
        return {word: words[word] for word in order if words[word]}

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
            "baselines": [baseline.to_dict() for baseline in self.baselines],
            "search": self.search and asdict(self.search),
            "groups": [asdict(group) for group in self.groups],
            "kind": self.kind,
            "curves": [asdict(curve) for curve in self.curves],
            "example": self.example and asdict(self.example),
            "not_illustrated": self.not_illustrated,
            "cautions": list(self.cautions),
            "pay": self.pay and asdict(self.pay),
            "change": self.change,
            "comparison": self.comparison and asdict(self.comparison),
            "profile": self.profile and asdict(self.profile),
            "output": self.output,
        }

    def save(self, path: str | Path) -> None:
        """Write the report as JSON."""
        write_atomically(Path(path), to_text(self.to_dict()).encode())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a report that this or any earlier version saved."""
        return converted(read_document(Path(path)), cls, f"{path} is not a usable report")
