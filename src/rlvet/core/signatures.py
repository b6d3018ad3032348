"""Reads the parameters of the user's functions."""

import inspect
import sys
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, get_type_hints


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """Like `inspect.signature`, but an annotation may name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def signature_or_any(function: Callable[..., Any]) -> inspect.Signature:
    """A compiled function may have no signature, and is then held to take anything."""
    try:
        return signature(function)
    except ValueError:
        return signature(lambda *positional, **named: None)


def required_names(parameters: Iterable[inspect.Parameter]) -> list[str]:
    return [one.name for one in parameters if one.default is one.empty and not is_starred(one)]


def is_starred(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def resolved_hint(
    annotation: Any, function: Callable[..., Any], *, include_extras: bool = False
) -> Any:
    """Resolve one of a function's hints by itself, as another of them may fail."""
    if annotation is inspect.Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    names = getattr(inspect.unwrap(function), "__globals__", {})
    return get_type_hints(holder, names, include_extras=include_extras)["hint"]
