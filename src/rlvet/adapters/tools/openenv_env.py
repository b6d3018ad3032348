"""Adapts OpenEnv: an MCP environment's own tools, or else a tool for each form of its action."""

import json
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from rlvet.adapters.tools.base import MISSING, ToolAdapter, text_of
from rlvet.adapters.tools.json_schema import tool_from_schema, tools_for_action
from rlvet.adapters.tools.openenv_errors import refusal_in
from rlvet.core.target import Target
from rlvet.core.tools import Refusal, Tool

Message = dict[str, Any]  # An observation as the server sends it, beside its reward and done flag.
LIST_TOOLS = {"type": "list_tools"}
# They tell rollouts apart for the server's sake, and say nothing about the task.
_BOOKKEEPING = ("episode_id", "session_id", "timestamp")


class NullReward(float):
    """The 0 that stands for a server's null, which is also how it sends NaN and infinity."""


class OpenEnvAdapter(ToolAdapter):
    """The score is the sum of the steps' rewards, unless --reward gives another."""

    declares_done = True

    def __init__(self, env: Any, target: Target, action_schema: dict[str, Any]) -> None:
        self.env, self._last = env, dict[str, Any]()
        self.pays_by_step = not target.tools.reward
        forms = tools_for_action(action_schema)
        listed = self._listed_tools() if _may_be_mcp(forms) else None
        self._is_mcp = listed is not None
        self._fixed_fields = {tool.name: fixed for tool, fixed in forms}
        super().__init__(env, target, [tool for tool, _ in forms] if listed is None else listed)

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

    def _listed_tools(self) -> list[Tool] | None:
        """Return None if it turns out to be no MCP environment."""
        listed = self._send_step(LIST_TOOLS)
        if isinstance(listed, Refusal) and listed.kind == "ValidationError":
            return None
        if isinstance(listed, Refusal):  # Some list their tools only within an episode.
            self._send_reset({})
            listed = self._send_step(LIST_TOOLS)
        if isinstance(listed, Refusal):
            raise RuntimeError(f"it would not list its tools: {listed}")
        if "tools" not in listed["observation"]:
            return None
        return [
            tool_from_schema(tool["name"], tool["description"], tool["input_schema"])
            for tool in listed["observation"]["tools"]
        ]

    def _start(self, seed: int | None) -> str:
        seeded = {} if seed is None else {"seed": seed}
        self._last = self._send_reset(seeded | self.columns)["observation"]
        return _as_text(self._last)

    def _call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, Any, bool]:
        call = {"type": "call_tool", "tool_name": tool, "arguments": arguments}
        message = self._send_step(call if self._is_mcp else arguments | self._fixed_fields[tool])
        if isinstance(message, Refusal):
            return message, 0.0, False
        self._last, reward = message["observation"], message["reward"]
        if self.pays_by_step and reward is None and not self.is_local:
            reward = NullReward()
        elif not self.pays_by_step or isinstance(reward, bool | None):
            reward = float(self.pays_by_step and bool(reward))
        reply = self._tool_reply(self._last) if self._is_mcp else _as_text(self._last)
        return reply, reward, bool(message["done"])

    def _tool_reply(self, observation: dict[str, Any]) -> str:
        if isinstance(error := observation.get("error"), dict):
            return self._tool_failure(error)
        result = observation.get("result")
        return text_of(result) or _as_text(observation if result is None else result)

    def _tool_failure(self, error: dict[str, Any]) -> Refusal:
        # The exception's own class does not cross MCP, so it may be an ordinary refusal.
        kind = "TimeoutError" if error.get("error_type") == "timeout" else "ValueError"
        return refusal_in(error.get("message", ""), kind)


def _may_be_mcp(forms: list[tuple[Tool, dict[str, Any]]]) -> bool:
    """An MCP server declares the base Action, which has no fields, or one of MCP's two."""
    types = {fixed.get("type") for _, fixed in forms}
    for parameter in (each for tool, _ in forms for each in tool.parameters):
        if parameter.name == "type":
            own = parameter.schema
            types.update(map(str, own.get("enum", [own.get("const", own.get("default"))])))
    is_bare = len(forms) == 1 and not forms[0][0].parameters
    return is_bare or not types.isdisjoint({"call_tool", "list_tools"})


def _as_text(value: Any) -> str:
    return json.dumps(_tidied(value), ensure_ascii=False, default=str)


def _tidied(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {k: _tidied(v) for k, v in value.items() if k not in _BOOKKEEPING}
    return {key: item for key, item in kept.items() if not (key == "metadata" and not item)}
