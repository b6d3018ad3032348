"""Reads a completion's messages for the model's attempts to call tools."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from rlvet.adapters.tools.conversation import Messages
from rlvet.core.grpo import ToolCallAttempt, Validity

Schema = Mapping[str, Any]
# What is left in a message's text when TRL cannot parse a call, in the usual templates.
_REMAINS_OF_A_CALL = re.compile(r'tool_call|<function|"(name|arguments)"\s*:')
# Not "object", which transformers also says of any class that it does not know.
_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "null": (type(None),),
}


def attempts_in(
    messages: Messages, schemas: Mapping[str, Schema], *, cut_off: bool
) -> Iterator[ToolCallAttempt]:
    """`schemas` has each tool's parameters. A call that was `cut_off` is not the model's fault."""
    for message in messages:
        if message["role"] != "assistant":
            continue
        for call in message.get("tool_calls") or ():
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            text = f"{name}({json.dumps(arguments, ensure_ascii=False, default=repr)})"
            if name not in schemas:
                yield ToolCallAttempt(Validity.UNKNOWN_TOOL, text)
            else:
                fits = _arguments_fit(arguments, schemas[name])
                yield ToolCallAttempt(Validity.VALID if fits else Validity.BAD_ARGUMENTS, text)
        whole = not (cut_off and message is messages[-1])
        if (
            whole
            and not message.get("tool_calls")
            and _REMAINS_OF_A_CALL.search(message["content"])
        ):
            yield ToolCallAttempt(Validity.MALFORMED, message["content"])


def _arguments_fit(arguments: Any, schema: Schema) -> bool:
    if not isinstance(arguments, dict):
        return False
    properties = schema.get("properties", {})
    if not set(schema.get("required", ())) <= arguments.keys() <= properties.keys():
        return False
    return all(_fits(value, properties[name]) for name, value in arguments.items())


def _fits(value: Any, schema: Schema) -> bool:
    """Judge by the keywords that transformers writes for a type hint."""
    if value is None and schema.get("nullable"):
        return True
    if "anyOf" in schema:
        return any(_fits(value, option) for option in schema["anyOf"])
    if "enum" in schema:
        return value in schema["enum"]
    names = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", ())
    checkable = names and set(names) <= _TYPES.keys()
    if checkable and not any(type(value) in _TYPES[name] for name in names):
        return False
    return not isinstance(value, list) or all(_fits(one, schema.get("items", {})) for one in value)
