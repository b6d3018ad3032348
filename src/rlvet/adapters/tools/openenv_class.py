"""Drives an OpenEnv `Environment` in this process, as its server would."""

import json
from typing import Any

from fastmcp.server.middleware import Middleware
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.serialization import deserialize_action, serialize_observation
from openenv.core.env_server.types import Observation, WSErrorResponse, WSObservationResponse
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from rlvet.adapters.base import MalformedReturn
from rlvet.adapters.gymnasium_env import accepts
from rlvet.adapters.tools.base import refusal, resolved
from rlvet.adapters.tools.openenv_actions import action_class
from rlvet.adapters.tools.openenv_env import Message, OpenEnvAdapter
from rlvet.adapters.tools.openenv_errors import session_ended, unsendable
from rlvet.core.target import Target
from rlvet.core.tools import Refusal
from rlvet.core.wording import type_name


class _ExceptionKeeper(Middleware):
    """Keeps what an MCP tool raised, of which FastMCP passes on only the text."""

    raised: Exception | None = None

    async def on_call_tool(self, context: Any, call_next: Any) -> Any:
        self.raised = None
        try:
            return await call_next(context)
        except Exception as error:
            is_wrapped = str(error).startswith("Error calling tool")
            if is_wrapped and isinstance(error.__cause__, Exception):
                self.raised = error.__cause__
            raise


class OpenEnvClassAdapter(OpenEnvAdapter):
    is_local = True

    def __init__(self, env: Any, target: Target) -> None:
        self._reset, self._step = _preferred(env, "reset"), _preferred(env, "step")
        self.takes_seed = accepts(self._reset, "seed")
        self._action, self._keeper = action_class(env, target), _keeper_for(env)
        super().__init__(env, target, self._action.model_json_schema())

    def _send_reset(self, arguments: dict[str, Any]) -> Message:
        accepted = {key: value for key, value in arguments.items() if accepts(self._reset, key)}
        return _message("reset()", resolved(self._reset(**accepted)))

    def _send_step(self, action: dict[str, Any]) -> Message | Refusal:
        try:
            parsed = deserialize_action(action, self._action)
        except Exception as error:
            reply = _reply_to(error)
            if isinstance(error, ValueError):  # The action's fault, however Pydantic raised it.
                reply.kind, reply.deliberate, reply.frames = "ValidationError", True, ()
            return reply
        try:
            observation = resolved(self._step(parsed))
        except MemoryError:
            raise
        except Exception as error:
            return _reply_to(error)
        return _message("step()", observation)

    def _tool_failure(self, error: dict[str, Any]) -> Refusal:
        reply = super()._tool_failure(error)
        if self._keeper.raised:
            vars(reply).update(vars(refusal(self._keeper.raised)))
            self._keeper.raised = None
        return reply

    def _state(self) -> dict[str, Any]:
        state = self.env.state
        return state.model_dump() if hasattr(state, "model_dump") else dict(state or {})


def _preferred(env: Any, name: str) -> Any:
    is_overridden = getattr(type(env), f"{name}_async") is not getattr(Environment, f"{name}_async")
    return getattr(env, f"{name}_async" if is_overridden else name)


def _keeper_for(env: Any) -> _ExceptionKeeper:
    """Instances may share a FastMCP server, which then needs only one."""
    layers = getattr(getattr(env, "mcp_server", None), "middleware", [])
    if not any(isinstance(layer, _ExceptionKeeper) for layer in layers):
        layers.append(_ExceptionKeeper())
    return next(layer for layer in layers if isinstance(layer, _ExceptionKeeper))


def _reply_to(error: Exception) -> Refusal:
    """The server sends a ValidationError's details, and ends the session if it cannot."""
    if isinstance(error, ValidationError):
        try:
            WSErrorResponse(data={"errors": error.errors()}).model_dump_json()
        except PydanticSerializationError as failure:
            raise session_ended(str(failure)) from None
    return refusal(error)


def _message(call: str, observation: Any) -> Message:
    if not isinstance(observation, Observation):
        raise MalformedReturn(f"{call} returned {type_name(observation)}, not an Observation.")
    try:
        sent = WSObservationResponse(data=serialize_observation(observation)).model_dump_json()
    except PydanticSerializationError as error:
        raise MalformedReturn(unsendable(call, str(error))) from None
    # JSON turns NaN into null, which would hide it from the rules.
    return json.loads(sent)["data"] | {"reward": observation.reward}
