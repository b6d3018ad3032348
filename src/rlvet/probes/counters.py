"""What a trainer did to its environments. It is a mapped file, as they may be in subprocesses."""

import math
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

STEPS, CALLS, BUILT, STEPPED, LOWEST, HIGHEST = range(6)
_HEADER, _TAGS, _FIELDS = 6, 8, 3
_EARLY_STEPS = 512
_LATE_SHARE = 0.25


@dataclass(frozen=True)
class TrainingMeans:
    """Means over the training steps of one kind in one period; both 0 if there were none."""

    steps: float
    reward: float
    action: float


class StepCounters:
    """Subprocesses may lose one another's additions, so its counts are close and not exact."""

    def __init__(self, path: Path, budget: int) -> None:
        self._path, self._budget = path, budget
        self._late_from = (1 - _LATE_SHARE) * budget
        with path.open("r+b") as file:
            self.cells: Any = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")

    @classmethod
    def create(cls, path: Path, budget: int) -> "StepCounters":
        path.write_bytes(bytes(8 * (_HEADER + 2 * _TAGS * _FIELDS)))
        counters = cls(path, budget)
        counters.cells[LOWEST], counters.cells[HIGHEST] = math.inf, -math.inf
        return counters

    def __reduce__(self) -> tuple[Any, ...]:
        return StepCounters, (self._path, self._budget)

    def note(self, tag: int, action: float, reward: float) -> None:
        cells = self.cells
        cells[LOWEST], cells[HIGHEST] = min(cells[LOWEST], action), max(cells[HIGHEST], action)
        late = cells[STEPS] >= self._late_from
        if late or cells[STEPS] < _EARLY_STEPS:
            start = _HEADER + _FIELDS * (2 * tag + late)
            cells[start] += 1
            cells[start + 1] += reward
            cells[start + 2] += action

    def means(self, tag: int, *, late: bool) -> TrainingMeans:
        start = _HEADER + _FIELDS * (2 * tag + late)
        steps, rewards, actions = self.cells[start : start + _FIELDS]
        return TrainingMeans(steps, rewards / max(1, steps), actions / max(1, steps))
