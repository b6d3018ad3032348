"""Times two pieces of work side by side, and states the result as a ratio."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

Work = Callable[[int], object]  # Does the given number of iterations.
SECONDS_PER_SAMPLE = 0.05


@dataclass(frozen=True)
class Row:
    """A target is a least speed-up over the peer or, with `at_most`, a greatest slow-down."""

    work: str
    peer_name: str
    ours: Work
    peer: Work
    target: float
    at_most: bool = False


def repeated(call: Callable[[object], object], argument: object) -> Work:
    def work(iterations: int) -> None:
        for _ in range(iterations):
            call(argument)

    return work


def measure(row: Row, repeats: int) -> bool:
    """Print the medians and the quartiles of the ratio, and return whether the target is met."""
    sizes = [_calibrate(work) for work in (row.ours, row.peer)]
    # Alternating makes a busy spell on the machine fall on both sides of a ratio.
    pairs = [(_each(row.ours, sizes[0]), _each(row.peer, sizes[1])) for _ in range(repeats)]
    ratios = [ours / peer if row.at_most else peer / ours for ours, peer in pairs]
    low, ratio, high = statistics.quantiles(ratios)
    ours, peer = (statistics.median(side) * 1e6 for side in zip(*pairs, strict=True))
    met = ratio <= row.target if row.at_most else ratio >= row.target
    unit, bound = ("the time", "at most") if row.at_most else ("as fast", "at least")
    print(
        f"{row.work:<32}{ours:8.3f} us | {row.peer_name:<26}{peer:9.3f} us | "
        f"{ratio:.2f}x {unit} ({low:.2f} to {high:.2f}), target {bound} {row.target:g}x: "
        f"{'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def _each(work: Work, iterations: int) -> float:
    start = time.process_time()
    work(iterations)
    return (time.process_time() - start) / iterations


def _calibrate(work: Work) -> int:
    """Warm `work` up, and return the number of iterations that fill one sample."""
    work(1)
    iterations = 1
    while (each := _each(work, iterations)) * iterations < SECONDS_PER_SAMPLE / 2:
        iterations *= 2
    return max(1, round(SECONDS_PER_SAMPLE / each))
