"""A language model's tools, and calls to them."""

from dataclasses import dataclass, field
from typing import Any

from rlvet.core.wording import show

# {"tool": name, "arguments": {...}}, all plain JSON. None stands for the model stopping.
ToolCall = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    schema: dict[str, Any] = field(default_factory=dict)  # JSON Schema, with no $ref.
    description: str = ""
    required: bool = True


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str = ""
    parameters: tuple[Parameter, ...] = ()


class Refusal(str):
    """The reply that the model gets when a tool raises."""

    kind: str  # The exception's class name.
    deliberate: bool = True  # It came from a `raise` statement.
    frames: tuple[str, ...] = ()


class Stringified(str):
    """The reply that the model gets when a tool returns something other than text."""

    kind: str  # The value's class name.


def written(action: ToolCall | None) -> str:
    """Return `name(key='value')`, or "stop"."""
    if action is None:
        return "stop"
    arguments = ", ".join(f"{key}={show(value)}" for key, value in action["arguments"].items())
    return f"{action['tool']}({arguments})"


def call(tool: str, arguments: dict[str, Any] | None = None) -> ToolCall:
    return {"tool": tool, "arguments": arguments or {}}
