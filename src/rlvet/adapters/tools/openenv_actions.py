"""Finds the class that parses an OpenEnv environment's actions. Only its server is told it."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.types import Action
from pydantic import BaseModel, RootModel

from rlvet.adapters.importing import load
from rlvet.core.errors import UsageError
from rlvet.core.signatures import resolved_hint, signature
from rlvet.core.target import Target


def action_class(env: Any, target: Target) -> Any:
    """It comes from --action-class, or else from the type hints, or else from the module."""
    if reference := target.tools.action_class:
        if named := _model_for(load(reference), base_counts=True):
            return named
        raise UsageError(
            f"--action-class {reference.text} is no Action class, nor a union of them."
        )
    if isinstance(env, MCPEnvironment):
        return Action
    for hint in _hints(env):
        if hinted := _model_for(hint):
            return hinted
    in_module = set(filter(_is_own_action, vars(sys.modules[type(env).__module__]).values()))
    if len(in_module) == 1:
        return in_module.pop()
    raise UsageError(
        f"{target.source.text} does not say which Action it takes. Name the class that its "
        "server is given, with --action-class FILE.py:CLASS."
    )


def _hints(env: Any) -> Iterator[Any]:
    for base in type(env).__mro__:
        for generic in vars(base).get("__orig_bases__", ()):
            if Environment in getattr(get_origin(generic), "__mro__", ()):
                yield from get_args(generic)[:1]
    for method in (env.step, env.step_async):
        for parameter in list(signature(method).parameters.values())[:1]:
            with suppress(NameError, AttributeError, SyntaxError, TypeError):
                yield resolved_hint(parameter.annotation, method, include_extras=True)


def _model_for(hint: Any, *, base_counts: bool = False) -> Any:
    members = _members(hint)
    if not all(inspect.isclass(each) and issubclass(each, BaseModel) for each in members):
        return None
    if not base_counts and (Action in members or BaseModel in members):
        return None
    return members[0] if len(members) == 1 else _union_of(hint)


def _members(hint: Any) -> list[Any]:
    hint = getattr(hint, "__value__", hint)  # What a `type` statement names.
    if get_origin(hint) is Annotated:
        return _members(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return [each for part in get_args(hint) if part is not NoneType for each in _members(part)]
    return [hint]


def _union_of(hint: Any) -> Any:
    class AnyOf(RootModel[hint]):  # type: ignore[misc]
        @classmethod
        def model_validate(cls, *arguments: Any, **options: Any) -> Any:
            """Return the member itself, which is what step() is hinted to take."""
            return super().model_validate(*arguments, **options).root

    return AnyOf


def _is_own_action(thing: Any) -> bool:
    return inspect.isclass(thing) and issubclass(thing, Action) and thing is not Action
