"""Finds where values leave their space, a whole column of steps at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from operator import attrgetter, countOf
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.violation import Severity
from rlvet.core.wording import figure, listing, show, type_name
from rlvet.rollout.actions import ARRAY_SPACES
from rlvet.rollout.rounding import is_last_digit

_dtype, _shape = attrgetter("dtype"), attrgetter("shape")


class MismatchKind(Enum):
    STRUCTURE = auto()
    DTYPE = auto()
    BOUNDS = auto()
    NON_FINITE = auto()


@dataclass(frozen=True, slots=True)
class SpaceMismatch:
    """The first value in a column with one problem. `text` starts with the value's name."""

    problem: MismatchKind
    index: int
    text: str
    severity: Severity = Severity.ERROR
    worst: tuple[float, str] | None = None  # The column's largest excess, and a sentence on it.


@dataclass(frozen=True, slots=True)
class Digest:
    """Stands for a large array, which was checked when it arrived."""

    shape: tuple[int, ...]
    dtype: str
    checksum: int
    mismatches: tuple[SpaceMismatch, ...] = ()
    # Weighted sums of an array of floats, which rounding moves only a little.
    sums: np.ndarray | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"<{self.dtype} array of shape {self.shape}, checksum {self.checksum:08x}>"


def find_mismatches(space: Space, values: Sequence[Any], name: str) -> Iterator[SpaceMismatch]:
    """Yield, for each part of the space, the first value with each problem."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return _container_mismatches(space, values, name)
    if isinstance(space, spaces.Discrete):
        return _discrete_mismatches(space, values, name)
    if isinstance(space, ARRAY_SPACES):
        return _array_mismatches(space, values, name)
    if isinstance(space, spaces.Sequence) and not space.stack:
        return _sequence_mismatches(space, values, name)
    return _opaque_mismatches(space, values, name)


def entry_name(name: str, position: Sequence[Any]) -> str:
    return f"{name}[{', '.join(str(int(axis)) for axis in position)}]" if len(position) else name


def _among(mismatches: Iterator[SpaceMismatch], indices: Sequence[int]) -> Iterator[SpaceMismatch]:
    return (replace(mismatch, index=indices[mismatch.index]) for mismatch in mismatches)


def _container_mismatches(
    space: spaces.Dict | spaces.Tuple, values: Sequence[Any], name: str
) -> Iterator[SpaceMismatch]:
    sound, reported = [], set()
    for index, value in enumerate(values):
        text, severity = _container_problem(space, value)
        if text and severity not in reported:
            reported.add(severity)
            yield SpaceMismatch(MismatchKind.STRUCTURE, index, f"{name} {text}", severity)
        if severity is not Severity.ERROR:
            sound.append(index)
    parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
    for key, part in parts:
        column = [values[index][key] for index in sound]
        yield from _among(find_mismatches(part, column, f"{name}[{key!r}]"), sound)


def _container_problem(space: spaces.Dict | spaces.Tuple, value: Any) -> tuple[str, Severity]:
    if isinstance(space, spaces.Dict):
        if not isinstance(value, dict):
            return f"is {type_name(value)}, but the space is a Dict", Severity.ERROR
        if value.keys() == space.spaces.keys():
            return "", Severity.NOTE
        missing = [repr(key) for key in space.spaces if key not in value]
        extra = [repr(key) for key in value if key not in space.spaces]
        parts = []
        if missing:
            parts.append(f"lacks the declared key {listing(missing)}")
        if extra:
            parts.append(f"has the undeclared key {listing(extra)}")
        return " and ".join(parts), Severity.ERROR
    if not isinstance(value, tuple | list | np.ndarray) or getattr(value, "ndim", 1) == 0:
        return f"is {type_name(value)}, but the space is a Tuple", Severity.ERROR
    if len(value) != len(space):
        return f"has {len(value)} items, but the space has {len(space)}", Severity.ERROR
    if not isinstance(value, tuple):
        return f"is {type_name(value)}, but the space is a Tuple", Severity.WARNING
    return "", Severity.NOTE


def _discrete_mismatches(
    space: spaces.Discrete, values: Sequence[Any], name: str
) -> Iterator[SpaceMismatch]:
    low, high = int(space.start), int(space.start) + int(space.n) - 1
    sound: Sequence[int] = range(len(values))
    if not set(map(type, values)) <= {int, np.dtype(space.dtype).type}:
        first: dict[Any, SpaceMismatch | None] = {}
        for index, value in enumerate(values):
            if (form := _form(value)) not in first:
                first[form] = _discrete_type_mismatch(space, value, index, name)
        yield from filter(None, first.values())
        broken = {
            f for f, mismatch in first.items() if mismatch and mismatch.severity is Severity.ERROR
        }
        sound = [index for index in sound if _form(values[index]) not in broken]
    for index in sound:
        if not low <= values[index] <= high:
            text = f"{name} is {show(values[index])}, outside the declared {low} to {high}"
            yield SpaceMismatch(MismatchKind.BOUNDS, index, text)
            return


def _discrete_type_mismatch(
    space: Space, value: Any, index: int, name: str
) -> SpaceMismatch | None:
    text = f"{name} is {type_name(value)} ({show(value)}), but {space} holds integers"
    if isinstance(value, int):
        return None
    if isinstance(value, np.integer):
        return _dtype_mismatch(space, value.dtype, index, name)
    if isinstance(value, float | np.floating | np.bool_):
        return SpaceMismatch(MismatchKind.DTYPE, index, text)
    passes = isinstance(value, np.ndarray) and not value.shape and value.dtype.kind in "iu"
    return SpaceMismatch(
        MismatchKind.STRUCTURE, index, text, Severity.WARNING if passes else Severity.ERROR
    )


def _form(value: Any) -> Any:
    return (value.dtype, value.shape) if isinstance(value, np.ndarray) else type(value)


def _array_mismatches(space: Space, values: Sequence[Any], name: str) -> Iterator[SpaceMismatch]:
    if (stack := _stack_if_regular(space, values)) is not None:
        yield from _value_mismatches(space, stack, name)
        return
    arrays, sound, seen = [], [], dict[tuple[MismatchKind, Severity], float]()
    for index, value in enumerate(values):
        array, mismatches = _as_array(space, value, name)
        for mismatch in mismatches:
            excess = mismatch.worst[0] if mismatch.worst else 0.0
            if excess > seen.get((mismatch.problem, mismatch.severity), -1.0):
                seen[mismatch.problem, mismatch.severity] = excess
                yield replace(mismatch, index=index)
        if array is not None:
            arrays.append(array)
            sound.append(index)
    if arrays:
        yield from _among(_value_mismatches(space, np.array(arrays), name), sound)


def _stack_if_regular(space: Space, values: Sequence[Any]) -> np.ndarray | None:
    """The quick way, for arrays that all have the declared dtype and shape."""
    number = len(values)
    if not number or countOf(map(type, values), np.ndarray) < number:
        return None
    if countOf(map(_dtype, values), space.dtype) < number:
        return None
    if countOf(map(_shape, values), space.shape) < number:
        return None
    content = b"".join(map(np.ndarray.tobytes, values))  # Twice as quick as stacking them.
    return np.frombuffer(content, space.dtype).reshape(number, *(space.shape or ()))


def _as_array(space: Space, value: Any, name: str) -> tuple[np.ndarray | None, list[SpaceMismatch]]:
    """Return the value as an array of the right shape, if it can be one, and any mismatches."""
    if isinstance(value, Digest):
        return None, list(value.mismatches)
    try:
        array = np.asarray(value)
    except Exception:  # Tensors on a device, and ragged lists, each raise their own.
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        text = f"{name} is {type_name(value)} ({show(value)}), not an array of numbers"
        return None, [SpaceMismatch(MismatchKind.STRUCTURE, 0, text)]
    if array.shape != space.shape:
        text = f"{name} has shape {array.shape}, but the space declares {space.shape}"
        return None, [SpaceMismatch(MismatchKind.STRUCTURE, 0, text)]
    if isinstance(value, np.ndarray):
        return array, [mismatch] if (
            mismatch := _dtype_mismatch(space, array.dtype, 0, name)
        ) else []
    text = f"{name} is {type_name(value)}, not a NumPy array"
    return array, [
        SpaceMismatch(MismatchKind.STRUCTURE, 0, text, Severity.WARNING)
    ] if space.shape else []


def _dtype_mismatch(space: Space, dtype: np.dtype, index: int, name: str) -> SpaceMismatch | None:
    if dtype == space.dtype:
        return None
    text = f"{name} has dtype {dtype}, but the space declares {space.dtype}"
    if np.can_cast(dtype, np.dtype(space.dtype)):
        return SpaceMismatch(
            MismatchKind.DTYPE, index, f"{text}, which holds it without loss", Severity.NOTE
        )
    # Gymnasium's versions differ on which dtypes the integer spaces accept.
    member = np.asarray(getattr(space, "start", np.zeros(space.shape or ()))).astype(dtype)
    accepted = not isinstance(space, spaces.Box) and member in space
    return SpaceMismatch(
        MismatchKind.DTYPE, index, text, Severity.WARNING if accepted else Severity.ERROR
    )


def _value_mismatches(space: Any, stack: np.ndarray, name: str) -> Iterator[SpaceMismatch]:
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + (space.nvec - 1)
    else:
        low, high = np.zeros(space.shape, int), np.ones(space.shape, int)
    finite = np.isfinite(stack) if stack.dtype.kind == "f" else np.True_
    if not finite.all():
        index, *position = np.unravel_index(np.argmin(finite), stack.shape)
        text = f"{entry_name(name, position)} is {show(stack[index][tuple(position)])}"
        yield SpaceMismatch(MismatchKind.NON_FINITE, int(index), text)
    if stack.dtype.kind == low.dtype.kind == "f" and stack.itemsize > low.itemsize:
        with np.errstate(over="ignore"):  # A wrong dtype must not also look like a wrong value.
            stack = stack.astype(low.dtype)
    outside = ((stack < low) | (stack > high)) & finite
    if outside.any():
        yield _bounds_mismatch(stack, outside, low, high, name)


def _bounds_mismatch(
    stack: np.ndarray, outside: np.ndarray, low: np.ndarray, high: np.ndarray, name: str
) -> SpaceMismatch:
    places = np.argwhere(outside)
    values, least, most = (np.broadcast_to(a, stack.shape)[outside] for a in (stack, low, high))
    below = values < least
    bound = np.where(below, least, most)

    def text(which: Any) -> str:
        side = "below its lower" if below[which] else "above its upper"
        entry = entry_name(name, places[which][1:])
        # str() gives the shortest digits that tell a value from its bound.
        return f"{entry} is {values[which]!s}, {side} bound {bound[which]!s}"

    real = ~is_last_digit(values, bound, np.where(below, most, least))
    if not real.any():
        rounding = f"{text(0)}, by no more than rounding"
        return SpaceMismatch(MismatchKind.BOUNDS, int(places[0][0]), rounding, Severity.NOTE)
    excess = np.where(real, np.abs(values.astype(float) - bound), 0.0)
    first, worst = np.argmax(real), np.argmax(excess)
    remark = f"The largest excess seen was {figure(excess[worst])}, where {text(worst)}."
    return SpaceMismatch(
        MismatchKind.BOUNDS,
        int(places[first][0]),
        text(first),
        worst=(float(excess[worst]), remark),
    )


def _sequence_mismatches(
    space: spaces.Sequence, values: Sequence[Any], name: str
) -> Iterator[SpaceMismatch]:
    wrong = next((i for i, value in enumerate(values) if not isinstance(value, tuple)), None)
    if wrong is not None:
        text = f"{name} is {type_name(values[wrong])}, but a Sequence space holds tuples"
        yield SpaceMismatch(MismatchKind.STRUCTURE, wrong, text)
    owned = [(i, item) for i, value in enumerate(values) if type(value) is tuple for item in value]
    mismatches = find_mismatches(space.feature_space, [item for _, item in owned], f"{name}[...]")
    yield from _among(mismatches, [index for index, _ in owned])


def _opaque_mismatches(space: Space, values: Sequence[Any], name: str) -> Iterator[SpaceMismatch]:
    known_texts = set()
    for index, value in enumerate(values):
        if isinstance(value, str) and value in known_texts:
            continue
        if _has_non_finite(value):
            yield SpaceMismatch(
                MismatchKind.NON_FINITE, index, f"{name} holds NaN or infinity: {show(value)}"
            )
            return
        try:
            if not space.contains(value):
                yield SpaceMismatch(
                    MismatchKind.BOUNDS, index, f"{name} is {show(value)}, {_why_not(space, value)}"
                )
                return
        except NotImplementedError:
            return
        except Exception as error:
            text = f"{name} is {show(value)}, on which the space's contains() raises {error!r}"
            yield SpaceMismatch(MismatchKind.STRUCTURE, index, text)
            return
        if isinstance(value, str):
            known_texts.add(value)


def _why_not(space: Space, value: Any) -> str:
    if not isinstance(space, spaces.Text) or not isinstance(value, str):
        return f"which is not in {show(space)}"
    if strangers := sorted(set(value) - space.character_set):
        return f"and the space's charset lacks {listing(map(repr, strangers))}"
    return f"of length {len(value)}, outside the declared {space.min_length} to {space.max_length}"


def _has_non_finite(value: Any) -> bool:
    if isinstance(value, tuple | dict):
        return any(map(_has_non_finite, value.values() if isinstance(value, dict) else value))
    return (
        isinstance(value, np.ndarray) and value.dtype.kind == "f" and not np.isfinite(value).all()
    )
