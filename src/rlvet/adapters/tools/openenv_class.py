"""Drives an OpenEnv `Environment` in this process, as its server would."""

import inspect
import sys
from typing import Any, get_args, get_type_hints

from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.serialization import deserialize_action, serialize_observation
from openenv.core.env_server.types import Action, Observation

from rlvet.adapters.base import MalformedReturn
from rlvet.adapters.gymnasium_env import accepts
from rlvet.adapters.tools.base import refusal, resolved
from rlvet.adapters.tools.openenv_env import Message, OpenEnvAdapter
from rlvet.core.errors import UsageError
from rlvet.core.settings import Subject
from rlvet.core.tools import Refusal
from rlvet.core.wording import type_name


class OpenEnvClassAdapter(OpenEnvAdapter):
    is_local = True

    def __init__(self, env: Any, subject: Subject) -> None:
        self._reset, self._step = _preferred(env, "reset"), _preferred(env, "step")
        self.takes_seed = accepts(self._reset, "seed")
        is_mcp = isinstance(env, MCPEnvironment)
        self._action = Action if is_mcp else _action_class(env, subject.target.text)
        super().__init__(env, subject, None if is_mcp else self._action.model_json_schema())

    def _send_reset(self, arguments: dict[str, Any]) -> Message:
        accepted = {key: value for key, value in arguments.items() if accepts(self._reset, key)}
        return _message("reset()", resolved(self._reset(**accepted)))

    def _send_step(self, action: dict[str, Any]) -> Message | Refusal:
        try:
            parsed = deserialize_action(action, self._action)
        except ValueError as error:
            reply = Refusal(error)
            reply.kind = "ValidationError"
            return reply
        try:
            observation = resolved(self._step(parsed))
        except MemoryError:
            raise
        except Exception as error:
            return refusal(error)
        return _message("step()", observation)

    def _state(self) -> dict[str, Any]:
        state = self.env.state
        return state.model_dump() if hasattr(state, "model_dump") else dict(state or {})


def _preferred(env: Any, name: str) -> Any:
    is_overridden = getattr(type(env), f"{name}_async") is not getattr(Environment, f"{name}_async")
    return getattr(env, f"{name}_async" if is_overridden else name)


def _message(call: str, observation: Any) -> Message:
    if not isinstance(observation, Observation):
        raise MalformedReturn(f"{call} returned {type_name(observation)}, not an Observation.")
    return serialize_observation(observation)


def _action_class(env: Any, name: str) -> Any:
    """A server is told the class. Here it comes from the type hints, or from the module."""
    declared = [
        argument
        for base in type(env).__mro__
        for generic in getattr(base, "__orig_bases__", ())
        for argument in get_args(generic)
    ]
    for method in (env.step, env.step_async):
        try:
            declared += get_type_hints(method).values()
        except NameError:  # A name that is imported only for type checking.
            continue
    in_module = set(filter(_is_action, vars(sys.modules[type(env).__module__]).values()))
    for candidate in filter(_is_action, (*declared, *(in_module if len(in_module) == 1 else ()))):
        return candidate
    raise UsageError(
        f"{name} does not say which Action it takes. Give step() a type hint for `action`, or "
        "start its server and name the URL."
    )


def _is_action(thing: Any) -> bool:
    return inspect.isclass(thing) and issubclass(thing, Action) and thing is not Action
