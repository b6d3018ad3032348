"""A language model's tools, and calls to them."""

from dataclasses import dataclass, field
from typing import Any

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
    frames: tuple[str, ...] = ()


def call(tool: str, arguments: dict[str, Any] | None = None) -> ToolCall:
    return {"tool": tool, "arguments": arguments or {}}
