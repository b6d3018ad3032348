"""Writes arguments as text for evidence, and reads them back without running anything."""

import ast
import math
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from rlvet.core.errors import UsageError

LONGEST = 100_000  # Characters.
_NUMBERS = {"inf": math.inf, "nan": math.nan}
_PATHS = ("Path", "PosixPath")


def to_text(value: Any) -> str | None:
    """Return None for a value that text cannot bring back."""
    try:
        text = _written(value)
    except (TypeError, RecursionError):
        return None
    return text if len(text) <= LONGEST else None


def from_text(text: str) -> Any:
    """Read a Python literal, which may hold paths and arrays. Raises ValueError."""
    if len(text) > LONGEST:
        raise UsageError(f"A value is longer than {LONGEST:,} characters, the limit.")
    try:
        return _read(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        raise ValueError(text) from None


def _written(value: Any) -> str:
    if value is None or type(value) in (bool, int, float, str, bytes):
        return repr(value)
    if isinstance(value, PurePath):
        return f"Path({str(value)!r})"
    is_numpy = type(value) is np.ndarray or isinstance(value, np.generic)
    if is_numpy and value.dtype.kind in "biuf" and 0 < value.size <= LONGEST:
        form = "array" if type(value) is np.ndarray else "scalar"
        return f"{form}({value.tolist()!r}, dtype={value.dtype.name})"
    if type(value) is dict:
        return "{" + ", ".join(f"{_written(k)}: {_written(v)}" for k, v in value.items()) + "}"
    if type(value) not in (list, tuple, set):
        raise TypeError
    items = list(map(_written, value))
    if type(value) is set:
        return "{" + ", ".join(sorted(items)) + "}" if items else "set()"
    if type(value) is list:
        return f"[{', '.join(items)}]"
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def _read(node: ast.expr | None) -> Any:
    match node:
        case ast.Name(name) if name in _NUMBERS:
            return _NUMBERS[name]
        case ast.UnaryOp(ast.USub(), ast.Name("inf")):
            return -math.inf
        case ast.Call(ast.Name(name), [ast.Constant(str(path))], []) if name in _PATHS:
            return Path(path)
        case ast.Call(ast.Name("array"), [items], []):
            return np.array(_read(items))
        case ast.Call(
            ast.Name("array" | "scalar" as form), [items], [ast.keyword("dtype", ast.Name(dtype))]
        ) if np.dtype(dtype).kind in "biuf":
            array = np.array(_read(items), dtype)
            return array if form == "array" else array[()]
        case ast.List(items):
            return list(map(_read, items))
        case ast.Tuple(items):
            return tuple(map(_read, items))
        case ast.Set(items):
            return set(map(_read, items))
        case ast.Dict(keys, values):
            return dict(zip(map(_read, keys), map(_read, values), strict=True))
        case ast.Constant(constant) if constant is ...:  # What an array's repr leaves out.
            raise TypeError
        case ast.expr():
            return ast.literal_eval(node)
    raise TypeError
