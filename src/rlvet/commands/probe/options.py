"""One run's options."""

from dataclasses import dataclass

from rlvet.commands import parsing
from rlvet.core.errors import UsageError
from rlvet.core.target import Target

_LEAST_GAMMA = 0.5


@dataclass(frozen=True)
class ProbeOptions:
    target: Target
    names: tuple[str, ...]  # Of the rules to report.
    gamma: float
    seed: int
    most_steps: int  # For one training.
    time: float
    step_timeout: float
    evidence_dir: str | None  # None saves no evidence.


def read_gamma(value: float | str) -> float:
    gamma = parsing.gamma(value)
    if gamma < _LEAST_GAMMA:
        raise UsageError(
            f"--gamma {value} leaves too little of a delayed reward to measure. Give 0.5 or more."
        )
    return gamma
