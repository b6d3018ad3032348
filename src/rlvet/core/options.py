"""How to audit a target."""

from dataclasses import dataclass

from rlvet.core.target import Target

_STEP_TIMEOUT, _TIME = 10.0, 60.0


@dataclass(frozen=True, slots=True)
class Limits:
    """When a worker is given up on."""

    step_timeout: float = _STEP_TIMEOUT
    time: float = _TIME
    memory: int | None = None  # Bytes. None allows a fixed growth after start-up.
    start_timeout: float = 60.0  # For imports, constructors and first calls.

    @classmethod
    def of(
        cls, step_timeout: float = _STEP_TIMEOUT, time: float = _TIME, memory: int | None = None
    ) -> "Limits":
        """Give start-up, which may boot or compile something, far longer than a step."""
        return cls(step_timeout, time, memory, max(60.0, 6 * step_timeout, time))


@dataclass(frozen=True, slots=True)
class CheckOptions:
    """One audit's options."""

    target: Target
    limits: Limits = Limits()
    seed: int = 0
    steps: int | None = None
    only: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    evidence_dir: str = ".rlvet"
    jobs: int | None = None  # None for as many as cores and memory allow.
    ray: str | None = None  # A cluster's address.
