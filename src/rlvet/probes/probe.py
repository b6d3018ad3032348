"""What a probe is: a problem, the readings to take after training on it, and how to judge them."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rlvet.core.manual import Manual
from rlvet.core.report import Status
from rlvet.core.violation import Severity
from rlvet.probes.environment import Problem

if TYPE_CHECKING:
    from rlvet.probes.agent_query import AgentQuery

FAMILY = "probes"
Readings = dict[str, float]


@dataclass(frozen=True)
class TrainingRun:
    """One training from scratch, and what it came to."""

    steps: int  # As asked for.
    taken: int
    seed: int
    environments: int
    readings: Readings


@dataclass(frozen=True)
class ProbeVerdict:
    """An inconclusive one stands only until the next training, which has twice the steps."""

    status: Status
    text: str
    severity: Severity | None = None  # With one, the text is also a finding.
    fix: str | None = None


def passed(text: str) -> ProbeVerdict:
    return ProbeVerdict(Status.PASSED, text)


def skipped(text: str) -> ProbeVerdict:
    return ProbeVerdict(Status.SKIPPED, text)


def failed(text: str, fix: str | None = None) -> ProbeVerdict:
    return ProbeVerdict(Status.FAILED, text, Severity.ERROR, fix)


def unsettled(text: str) -> ProbeVerdict:
    return ProbeVerdict(Status.INCONCLUSIVE, text)


def suspect(text: str) -> ProbeVerdict:
    """A wrong answer that holds, but that a sound trainer could give."""
    return ProbeVerdict(Status.INCONCLUSIVE, text, Severity.WARNING)


@dataclass(frozen=True)
class ProbeRuns:
    """Everything that a verdict may rest on."""

    runs: Sequence[TrainingRun]  # The probe's own, shortest first.
    others: Mapping[str, Sequence[TrainingRun]]  # Those of the probes that it consults.
    gamma: float

    def series(self, reading: str) -> list[float]:
        return [run.readings[reading] for run in self.runs]

    @property
    def steps(self) -> int:
        return self.runs[-1].steps


@dataclass(frozen=True, eq=False)
class Probe:
    name: str
    problem: Problem
    measure: Callable[["AgentQuery"], Readings]
    judge: Callable[[ProbeRuns], ProbeVerdict]
    critic: bool = False  # It reads value().
    recurrent: bool = False  # It calls reset().
    box_actions: bool = False
    control: str | None = None  # A probe that must have passed before this one starts.
    consults: tuple[str, ...] = ()  # Probes whose runs its verdict reads.
    # Likewise, but trained only once this one holds a wrong answer that they may explain.
    consults_in_doubt: tuple[str, ...] = ()
    after: tuple[str, ...] = ()  # Probes whose faults would only show again here.
    one_seed: bool = False  # Every training starts from the same weights.
    uniform: bool = False  # All its samples are alike, which a sound trainer need not survive.

    @property
    def manual(self) -> Manual:
        return Manual(self.name, FAMILY, sys.modules[self.judge.__module__].__doc__ or "")
