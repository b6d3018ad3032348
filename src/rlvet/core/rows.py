"""A dataset's rows, packed so that they weigh little and reach a worker in one piece."""

import hashlib
import pickle
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import cloudpickle

from rlvet.core.errors import UsageError, blame, describe_error
from rlvet.core.wording import type_name

Row = dict[str, Any]
Numbered = Iterator[tuple[int, Any]]  # Rows, each with its number in the source.
DEEPEST = 100
_MOST_BYTES = 512 * 2**20
_PLAIN = frozenset((str, int, float, bool, type(None), bytes, list, tuple, dict))


@dataclass(frozen=True, slots=True)
class Rows:
    """Each look-up gives a new copy, with None for a column that the row lacks."""

    columns: tuple[str, ...] = ()
    total: int | None = 0  # In the source, of which some may not be held. None if it is unknown.
    unit: str = "row"  # What the source numbers its rows by.
    _packed: bytearray = field(default_factory=bytearray, repr=False)
    _ends: array = field(default_factory=lambda: array("q"), repr=False)
    _numbers: array = field(default_factory=lambda: array("q"), repr=False)

    @classmethod
    def pack(cls, numbered: Numbered, source: str, unit: str = "row") -> Self:
        """Where they are too large to hold, keep every second row, or every fourth, and so on."""
        packed, ends, numbers = bytearray(), array("q"), array("q")
        columns, total, stride = dict[str, Any](), 0, 1
        for total, (number, row) in enumerate(numbered, 1):
            if (total - 1) % stride:
                continue
            try:
                packed += _pickled(row)
            except ValueError as problem:
                raise UsageError(f"{source}, {unit} {number}: {problem}.") from None
            columns |= dict.fromkeys(row)
            ends.append(len(packed))
            numbers.append(number)
            if len(packed) > _MOST_BYTES and len(ends) > 1:
                packed, ends = _every_second(packed, ends)
                numbers, stride = numbers[::2], 2 * stride
        if not total:
            raise UsageError(f"{source} has no rows.")
        return cls(tuple(columns), total, unit, packed, ends, numbers)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, index: int) -> Row:
        packed = self._packed[self._ends[index - 1] if index else 0 : self._ends[index]]
        try:
            return dict.fromkeys(self.columns) | pickle.loads(packed)
        except Exception as error:
            raise blame("Sending a row of the dataset to a worker process", error) from None

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self._packed).hexdigest()

    def place_of(self, index: int) -> str:
        return f"{self.unit} {self._numbers[index]}"


def _pickled(row: Any) -> bytes:
    """Raises ValueError with what is wrong with the row."""
    if not isinstance(row, Mapping):
        raise ValueError(f"a row must be an object with named columns, not {type_name(row)}")
    row = dict(row)
    if not all(isinstance(name, str) for name in row):
        raise ValueError("the name of each column must be text")
    is_plain, level = True, [row]
    for _ in range(DEEPEST):
        inner = {}  # By identity, as a value may hold itself.
        for holder in level:
            for value in holder.values() if isinstance(holder, dict) else holder:
                is_plain &= type(value) in _PLAIN
                if isinstance(value, dict | list | tuple):
                    inner[id(value)] = value
        if not (level := list(inner.values())):
            break
    else:
        raise ValueError(f"a value is nested over {DEEPEST} deep, the limit")
    try:
        # The slower one can send a class that was defined in a notebook.
        return (pickle if is_plain else cloudpickle).dumps(row)
    except Exception as error:
        raise ValueError(f"it cannot be sent to a worker ({describe_error(error)})") from None


def _every_second(packed: bytearray, ends: array) -> tuple[bytearray, array]:
    kept, kept_ends = bytearray(), array("q")
    for index in range(0, len(ends), 2):
        kept += packed[ends[index - 1] if index else 0 : ends[index]]
        kept_ends.append(len(kept))
    return kept, kept_ends
