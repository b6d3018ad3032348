"""Counts values under headings, rounded to three figures so that the counts stay few."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlvet.core.profile import Distribution

_MOST_WAITING = 16_384  # Each call of NumPy costs as much as counting thousands of values.
_SMALLEST, _LARGEST = 1e-100, 1e200


class ValueCounts:
    def __init__(self) -> None:
        self._counts = defaultdict[Any, Counter[float]](Counter)
        self._waiting: list[tuple[ArrayLike, ArrayLike]] = []
        self._number_waiting = 0

    def add(self, values: Any, headings: Any) -> None:
        """Take a heading for each value. NaN is left out."""
        self._waiting.append((values, headings))
        self._number_waiting += len(values)
        if self._number_waiting > _MOST_WAITING:
            self._count()

    def merge(self, other: "ValueCounts") -> None:
        for heading, counts in other._counts.items():
            self._counts[heading].update(counts)
        for values, headings in other._waiting:
            self.add(values, headings)

    def by_heading(self) -> dict[Any, Distribution]:
        self._count()
        return {heading: Distribution.of(own) for heading, own in self._counts.items()}

    def together(self) -> Distribution | None:
        self._count()
        return (
            Distribution.of(sum(self._counts.values(), Counter[float]())) if self._counts else None
        )

    def _count(self) -> None:
        if not self._waiting:
            return
        values, headings = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting, self._number_waiting = [], 0
        is_number = np.abs(values) < _LARGEST
        values, headings = values[is_number], headings[is_number]
        scale = 10 ** (2 - np.floor(np.log10(np.maximum(np.abs(values), _SMALLEST))))
        rounded = np.round(values * scale) / scale + 0.0
        for heading in np.unique(headings).tolist():
            distinct, times = np.unique(rounded[headings == heading], return_counts=True)
            self._counts[heading].update(dict(zip(distinct.tolist(), times.tolist(), strict=True)))
