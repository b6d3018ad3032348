"""Reads options, as typed or as passed in Python, and says what is wrong with them."""

import ast
import inspect
import math
import os
import re
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import cloudpickle

from rlvet.core.errors import UsageError, describe_error
from rlvet.core.secrets import secrets_in
from rlvet.core.target import ObjectRef

_SECONDS = {"": 1, "ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
_COUNTS = {"": 1, "k": 1e3, "m": 1e6}
_COUNTED = {"--jobs": "workers, such as 4", "--max-completion-length": "tokens, such as 512"}
_BYTES = {
    f"{prefix}{suffix}": base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("", 1000), ("b", 1000), ("i", 1024), ("ib", 1024))
}
MOST_STEPS = 10**10
_MOST_SECONDS = 10**7
_LEAST_MEMORY = 100 * 10**6
_LONGEST_LITERAL = 100_000


def seconds(value: float | str, option: str) -> float:
    return _quantity(value, option, _SECONDS, "seconds, such as 30, 90s or 5m", _MOST_SECONDS)


def steps(value: int | str, option: str = "--steps") -> int:
    wanted = _COUNTED.get(option, "steps, such as 50000 or 50k")
    number = _quantity(value, option, _COUNTS, wanted, MOST_STEPS)
    if abs(number - round(number)) > 1e-6 or number < 1:
        raise UsageError(f"{option} must be a whole number, not {value}.")
    return round(number)


def memory(value: int | str) -> int:
    """A number in Python is bytes. Text needs a unit, as 4096 could be megabytes."""
    units = _BYTES if isinstance(value, str) else {"": 1}
    number = _quantity(value, "--memory", units, "bytes with a unit, such as 4GB or 512MB", 1e15)
    if number < _LEAST_MEMORY:
        raise UsageError(f"--memory {value} is less than Python itself needs. Give at least 100MB.")
    return int(number)


def seed(value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise UsageError(f"--seed must be a whole number from 0 up, not {value!r}.")
    return int(value)


def gamma(value: float | str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number <= 1:
        raise UsageError(f"--gamma must be a number from 0 to 1, such as 0.99, not {value!r}.")
    return number


def weights(value: Any) -> tuple[float, ...]:
    parts = re.split(r"[,;\s]+", value.strip("[]() ,")) if isinstance(value, str) else value
    try:
        numbers = tuple(map(float, parts))
    except (TypeError, ValueError):
        numbers = ()
    if not numbers or not all(map(math.isfinite, numbers)):
        raise UsageError(f"--reward-weights takes numbers, such as 1,0.2, not {value!r}.")
    return numbers


def reward_range(value: Any) -> tuple[float, float]:
    ends = value
    if isinstance(value, str):
        ends = re.split(r"\s*(?:[,;:]|\.\.|\s+to\s+|\s)\s*", value.strip("[]() "))
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError):
        raise UsageError(f"--reward-range takes LOW,HIGH, such as 0,1, not {value!r}.") from None
    if not low <= high:
        raise UsageError(f"--reward-range {value}: the lower end must come first.")
    return low, high


def answer(value: Any) -> str | ObjectRef:
    """Return a column's name, or a reference to a function."""
    is_column = isinstance(value, str) and value.strip() and ":" not in value
    return value.strip() if is_column else object_ref(value, "answer")


def answer_format(value: str) -> str:
    r"""A shell does not turn \n into a line break, so that is done here."""
    text = re.sub(r"\{\s*answer\s*\}", "{answer}", str(value), flags=re.IGNORECASE)
    if text.count("{answer}") != 1:
        raise UsageError(
            "--answer-format must hold {answer} once, as in '<answer>{answer}</answer>', "
            f"not {value!r}."
        )
    # In \boxed{answer}, the braces are the box's as well.
    text = re.sub(r"(\\[a-z]{2,})\{answer\}", r"\1{{answer}}", text)
    return text.replace("\\n", "\n")


def paths(value: Any) -> tuple[str, ...]:
    given = [value] if isinstance(value, str | os.PathLike) else value
    texts = tuple(str(path).strip() for path in given)
    if not all(texts):
        raise UsageError("--allow-write needs a path.")
    return texts


def names(value: str | Iterable[str]) -> tuple[str, ...]:
    """Split rule and family names, whether repeated or in one list."""
    items = [value] if isinstance(value, str) else value
    return tuple(name for item in items for name in re.split(r"[,;\s]+", item) if name)


def keywords(pairs: Iterable[str], option: str) -> dict[str, Any]:
    """Read `key=value` pairs, each value a Python literal or else text.

    No message repeats a value, which may be a secret.
    """
    result = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise UsageError(f"{option} takes key=value, and one lacks its key or its `=`.")
        try:
            result[key] = literal(text)
        except ValueError:
            if text[:1] in ("[", "{", "(") and text[-1:] in "]})":
                raise UsageError(
                    f"{option} {key}: its value is not a Python literal. Quote any text inside it, "
                    "or the whole of it if it is text."
                ) from None
            # Left as text, "false" would count as true.
            result[key] = {"true": True, "false": False}.get(text.lower(), text)
    return result


def literal(text: str) -> Any:
    if len(text) > _LONGEST_LITERAL:
        raise UsageError(f"A value is longer than {_LONGEST_LITERAL:,} characters, the limit.")
    try:
        return ast.literal_eval(text)
    except (SyntaxError, TypeError, MemoryError, RecursionError):
        raise ValueError(text) from None


def object_ref(thing: Any, role: str) -> ObjectRef:
    """Name a target or function by its text, or pack up the object itself."""
    if isinstance(thing, str | os.PathLike):
        if not (text := str(thing).strip()):
            raise UsageError(f"The {role} is empty.")
        return ObjectRef(text)
    try:
        pickled = cloudpickle.dumps(thing)
    except Exception as error:
        raise UsageError(
            f"The {role} cannot be sent to a worker process ({describe_error(error)}). "
            "Pass its class, a function that builds it, or its name as file.py:name."
        ) from None
    name = _importable_name(thing)
    label = name or getattr(thing, "__name__", type(thing).__name__)
    bound = secrets_in("", thing) if isinstance(thing, partial) else ()
    return ObjectRef(label, pickled, bool(name), frozenset(bound))


def arguments(values: Mapping[str, Any] | None, role: str) -> dict[str, Any]:
    try:
        cloudpickle.dumps(values)
    except Exception as error:
        raise UsageError(
            f"The {role} cannot be sent to a worker process ({describe_error(error)}). "
            "Build that value inside a factory, and pass the factory."
        ) from None
    return dict(values or {})


def _importable_name(thing: Any) -> str | None:
    if not (inspect.isclass(thing) or inspect.isfunction(thing)) or "<" in thing.__qualname__:
        return None
    module = sys.modules.get(thing.__module__)
    file = getattr(module, "__file__", None)
    if file is None:
        return None
    is_installed = "site-packages" in file or not file.endswith(".py")
    return f"{thing.__module__ if is_installed else file}:{thing.__qualname__}"


def _quantity(value: Any, option: str, units: dict[str, Any], wanted: str, most: float) -> float:
    text = re.sub(r"(?<=\d)[,_ ](?=\d{3}(?!\d))", "", str(value).strip().lower())
    match = re.fullmatch(r"(\d*\.?\d+(?:e[+-]?\d+)?)\s*([a-z]*)", text)
    number = float(match[1]) * units[match[2]] if match and match[2] in units else math.nan
    if not number > 0:
        raise UsageError(f"{option} takes a positive number of {wanted}, not {value!r}.")
    if number > most:
        raise UsageError(f"{option} {value} is past the limit of {most:,.0f}.")
    return number
