"""What became of each target of a run, and the file that holds several."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from rlvet.core.errors import UsageError
from rlvet.core.files import FORMAT, converted, read_document
from rlvet.core.report import Report, Status


@dataclass(frozen=True, slots=True)
class Outcome:
    """A target's report, or the problem that prevented one. rlvet's own failure may leave both."""

    name: str
    report: Report | None = None
    problem: str | None = None
    own_failure: bool = False
    strict: bool = False  # How this run judges the report. It is not saved.

    @property
    def fails(self) -> bool:
        """Whether the report should fail a build."""
        if self.report is None:
            return False
        doubtful = self.report.warnings or self.report.verdict is not Status.PASSED
        return bool(self.report.errors or (self.strict and doubtful))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "problem": self.problem,
            "own_failure": self.own_failure,
            "report": self.report and self.report.to_dict(),
        }


@dataclass(frozen=True, slots=True)
class _SeveralTargets:
    targets: Annotated[list[Outcome], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(one.report is None and one.problem is None for one in self.targets):
            raise ValueError('A target has neither a "report" nor a "problem"')


def verdict_of(outcomes: Sequence[Outcome]) -> Status:
    """Failed if any target failed, and passed only if every one passed."""
    verdicts = {one.report.verdict if one.report else Status.INCONCLUSIVE for one in outcomes}
    if Status.FAILED in verdicts:
        return Status.FAILED
    return Status.PASSED if verdicts == {Status.PASSED} else Status.INCONCLUSIVE


def to_document(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """A lone report is saved as itself."""
    if len(outcomes) == 1 and outcomes[0].report:
        return outcomes[0].report.to_dict()
    targets = [outcome.to_dict() for outcome in outcomes]
    return {"format": FORMAT, "verdict": verdict_of(outcomes), "targets": targets}


def load_outcomes(path: Path) -> list[Outcome]:
    """Read a saved report of one target or of several."""
    saved = read_document(path)
    if "rule" in saved and "findings" not in saved:
        raise UsageError(f"{path} is one finding's evidence, not a report. `rlvet replay` runs it.")
    if "agents" in saved or saved.get("command") == "grpo":
        raise UsageError(f"{path} is from bench or grpo. Give a report from check or probe.")
    complaint = f"{path} is not a usable report"
    if "targets" in saved:
        return converted(saved, _SeveralTargets, complaint).targets
    report = converted(saved, Report, complaint)
    return [Outcome(report.target, report)]
