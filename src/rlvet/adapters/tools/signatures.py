"""Reads a class's tools as TRL does: its public methods, their type hints and their docstrings."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from rlvet.core.errors import describe_error
from rlvet.core.signatures import resolved_hint, signature
from rlvet.core.tools import Parameter, Tool

Schema = dict[str, Any]
_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    NoneType: "null",
    list: "array",
    tuple: "array",
    dict: "object",
}
_MEDIA = ("Image", "Tensor")  # TRL accepts them, though no call can be generated for them.
_ENTRY = re.compile(r"([ \t]*)(\w+)(?:[ \t]*\([^()]*\))?:(.*)")
_CHOICES = re.compile(r"\(choices:(.*)\)\s*$", re.IGNORECASE)


class _NoSchema(Exception):
    """A type hint has no JSON form."""


def methods_of(env: Any) -> dict[str, Callable[..., Any]]:
    functions = inspect.getmembers(type(env), inspect.isfunction)
    return {
        name: getattr(env, name)
        for name, _ in functions
        if not name.startswith("_") and name not in ("reset", "get_reward")
    }


def tools_of(env: Any) -> tuple[Tool, ...]:
    return tuple(_read(name, method)[0] for name, method in methods_of(env).items())


def schema_gaps(env: Any) -> Iterator[str]:
    """Yield what stops TRL from describing each tool to a model."""
    for name, method in methods_of(env).items():
        yield from (f"{name}() {gap}" for gap in _read(name, method)[1])


def _read(name: str, method: Callable[..., Any]) -> tuple[Tool, list[str]]:
    text = inspect.getdoc(method) or ""
    gaps, entries = [] if text else ["has no docstring"], _argument_entries(text)
    declaration, hints = signature(method), dict[str, Any]()
    annotations = {key: one.annotation for key, one in declaration.parameters.items()}
    for key, annotation in (annotations | {"return": declaration.return_annotation}).items():
        try:
            hints[key] = resolved_hint(annotation, method)
        except Exception as error:  # TRL resolves them too, even one for a type checker alone.
            gaps.append(f"has a type hint for `{key}` that fails ({describe_error(error)})")
    parameters = []
    for key, declared in declaration.parameters.items():
        schema, description = {}, entries.get(key, "")
        if declared.annotation is declared.empty:
            gaps.append(f"has no type hint for `{key}`")
        elif text and key not in entries:
            gaps.append(f"has no entry for `{key}` under `Args:` in its docstring")
        try:
            schema = _schema(hints.get(key, Any)) | _choices(description)
        except _NoSchema as problem:
            gaps.append(f"gives `{key}` {problem}")
        if declared.kind not in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
            parameters.append(
                Parameter(key, schema, description, declared.default is declared.empty)
            )
    summary = " ".join(re.split(r"Args:|Returns:|Raises:", text)[0].split())
    return Tool(name, summary, tuple(parameters)), gaps


def _argument_entries(docstring: str) -> dict[str, str]:
    _, *after = re.split(r"\n\s*Args:\n", docstring, maxsplit=1)
    entries, name, indent = dict[str, str](), "", 0
    for line in re.split(r"Returns:|Raises:", "".join(after))[0].splitlines():
        entry = _ENTRY.fullmatch(line)
        if entry and (not name or len(entry[1]) <= indent):
            indent, name = len(entry[1]), entry[2]
            entries[name] = entry[3].strip()
        elif name:
            entries[name] = f"{entries[name]} {line.strip()}".strip()
    return entries


def _choices(description: str) -> Schema:
    if not (listed := _CHOICES.search(description)):
        return {}
    try:
        return {"enum": list(json.loads(listed[1]))}
    except (ValueError, TypeError):
        raise _NoSchema("choices that are no JSON list") from None


def _schema(hint: Any) -> Schema:
    origin, parts = get_origin(hint), get_args(hint)
    if hint is Any or getattr(hint, "__name__", None) in _MEDIA:
        return {}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(part) for part in parts if part is not NoneType]}
    if origin is Literal or (isinstance(hint, type) and issubclass(hint, Enum)):
        values = list(parts) if origin else [member.value for member in hint]
        if values and all(type(value) in (str, int, float, bool, NoneType) for value in values):
            return {"enum": values}
    elif origin is list and parts:
        return {"type": "array", "items": _schema(parts[0])}
    elif origin is dict and len(parts) == 2:
        return {"type": "object", "additionalProperties": _schema(parts[1])}
    elif origin is tuple and parts:
        if len(parts) > 1 and ... not in parts:
            return {"type": "array", "prefixItems": list(map(_schema, parts))}
    elif isinstance(origin or hint, type) and (origin or hint) in _TYPES:
        return {"type": _TYPES[origin or hint]}
    name = str(hint) if origin else getattr(hint, "__name__", repr(hint))
    raise _NoSchema(f"the type {name}, which has no JSON schema")
