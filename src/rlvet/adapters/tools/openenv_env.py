"""Adapts OpenEnv: an MCP environment's own tools, or else one tool, `step`, for its action."""

import json
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from rlvet.adapters.tools.base import MISSING, ToolAdapter, text_of
from rlvet.adapters.tools.json_schema import tool_from_schema
from rlvet.core.settings import Subject
from rlvet.core.tools import Refusal, Tool

Message = dict[str, Any]  # An observation as the server sends it, beside its reward and done flag.
LIST_TOOLS = {"type": "list_tools"}
# They tell rollouts apart for the server's sake, and say nothing about the task.
_BOOKKEEPING = ("episode_id", "session_id", "timestamp")


class OpenEnvAdapter(ToolAdapter):
    """The score is the sum of the steps' rewards, unless --reward gives another."""

    declares_done = True

    def __init__(self, env: Any, subject: Subject, action_schema: dict[str, Any] | None) -> None:
        """Without a schema, it asks for the environment's MCP tools."""
        self.env, self._is_mcp, self._last = env, action_schema is None, dict[str, Any]()
        self.pays_by_step = not subject.tools.reward
        if action_schema is None:
            tools = self._listed_tools()
        else:
            tools = [tool_from_schema("step", action_schema.get("description", ""), action_schema)]
        super().__init__(env, subject, tools)

    def attribute(self, name: str) -> Any:
        for fields in self._public_fields():
            if name in (found := fields()):
                return found[name]
        return super().attribute(name) if self.is_local else MISSING

    def attribute_names(self) -> list[str]:
        own = super().attribute_names() if self.is_local else []
        return sorted({*own, *(name for fields in self._public_fields() for name in fields())})

    @property
    @abstractmethod
    def is_local(self) -> bool: ...

    @abstractmethod
    def _send_reset(self, arguments: dict[str, Any]) -> Message: ...

    @abstractmethod
    def _send_step(self, action: dict[str, Any]) -> Message | Refusal: ...

    @abstractmethod
    def _state(self) -> dict[str, Any]: ...

    def _public_fields(self) -> tuple[Callable[[], dict[str, Any]], ...]:
        return lambda: self._last, lambda: self._last.get("metadata") or {}, self._state

    def _listed_tools(self) -> list[Tool]:
        listed = self._send_step(LIST_TOOLS)
        if isinstance(listed, Refusal):  # Some list their tools only within an episode.
            self._send_reset({})
            listed = self._send_step(LIST_TOOLS)
        if isinstance(listed, Refusal):
            raise RuntimeError(f"it would not list its tools: {listed}")
        return [
            tool_from_schema(tool["name"], tool["description"], tool["input_schema"])
            for tool in listed["observation"].get("tools", ())
        ]

    def _start(self, seed: int | None) -> str:
        seeded = {} if seed is None else {"seed": seed}
        self._last = self._send_reset(seeded | self.columns)["observation"]
        return _as_text(self._last)

    def _call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, Any, bool]:
        call = {"type": "call_tool", "tool_name": tool, "arguments": arguments}
        message = self._send_step(call if self._is_mcp else arguments)
        if isinstance(message, Refusal):
            return message, 0.0, False
        self._last, reward = message["observation"], message["reward"]
        if not self.pays_by_step or isinstance(reward, bool | None):
            reward = float(self.pays_by_step and bool(reward))
        reply = _tool_reply(self._last) if self._is_mcp else _as_text(self._last)
        return reply, reward, bool(message["done"])


def _tool_reply(observation: dict[str, Any]) -> str:
    if isinstance(error := observation.get("error"), dict):
        reply = Refusal(error.get("message", ""))
        # The exception's own class does not cross MCP, so it may be an ordinary refusal.
        reply.kind = "ValueError" if error.get("error_type") != "timeout" else "TimeoutError"
        return reply
    result = observation.get("result")
    return text_of(result) or _as_text(observation if result is None else result)


def _as_text(value: Any) -> str:
    return json.dumps(_tidied(value), ensure_ascii=False, default=str)


def _tidied(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {k: _tidied(v) for k, v in value.items() if k not in _BOOKKEEPING}
    return {key: item for key, item in kept.items() if not (key == "metadata" and not item)}
