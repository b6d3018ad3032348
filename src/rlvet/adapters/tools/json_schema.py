"""Reads tools from the JSON Schemas that OpenEnv and MCP publish."""

import re
from dataclasses import replace
from typing import Any

from rlvet.core.tools import Parameter, Tool

_DEEPEST = 6  # A model may refer to itself.


def tool_from_schema(name: str, description: str, schema: dict[str, Any]) -> Tool:
    definitions, required = schema.get("$defs", {}), schema.get("required", ())
    parameters = []
    for key, declared in schema.get("properties", {}).items():
        whole = _inlined(declared, definitions)
        if key != "metadata" or key in required:  # Every OpenEnv action inherits that field.
            parameters.append(Parameter(key, whole, whole.get("description", ""), key in required))
    return Tool(name, " ".join((description or "").split()), tuple(parameters))


def tools_for_action(schema: dict[str, Any]) -> list[tuple[Tool, dict[str, Any]]]:
    """Return `step`, or a tool for each member of a union, each with the fields that it fixes."""
    definitions = {"$defs": schema.get("$defs", {})}
    members = _members(schema, definitions["$defs"]) or [schema]
    if len(members) == 1:
        about = members[0].get("description", "")
        return [(tool_from_schema("step", about, members[0] | definitions), {})]
    made: dict[str, tuple[Tool, dict[str, Any]]] = {}
    for member in members:
        tool = tool_from_schema("", member.get("description", ""), member | definitions)
        fixed = {p.name: p.schema["const"] for p in tool.parameters if "const" in p.schema}
        name = _name_for(member, fixed)
        name = f"{name}_{len(made) + 1}" if name in made else name
        free = tuple(each for each in tool.parameters if each.name not in fixed)
        made[name] = replace(tool, name=name, parameters=free), fixed
    return list(made.values())


def _members(schema: Any, definitions: dict[str, Any], depth: int = 0) -> list[dict[str, Any]]:
    """Return the objects that a schema allows, through any references and unions."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return []
    if "properties" in schema:
        return [schema]
    if isinstance(reference := schema.get("$ref"), str):
        return _members(definitions.get(reference.rpartition("/")[2]), definitions, depth + 1)
    parts = schema.get("oneOf") or schema.get("anyOf") or ()
    return [member for part in parts for member in _members(part, definitions, depth + 1)]


def _name_for(member: dict[str, Any], fixed: dict[str, Any]) -> str:
    """The value that tells it from the other members, or else its class's name in snake_case."""
    tags = [value for value in fixed.values() if isinstance(value, str) and value]
    title = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", member.get("title", "step")).lower()
    return tags[0] if len(tags) == 1 else title


def _inlined(schema: Any, definitions: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return {}
    whole = dict(schema)
    if isinstance(reference := whole.pop("$ref", None), str):
        whole = definitions.get(reference.rpartition("/")[2], {}) | whole

    def inner(part: Any) -> dict[str, Any]:
        return _inlined(part, definitions, depth + 1)

    for key in whole.keys() & {"anyOf", "oneOf", "prefixItems"}:
        whole[key] = list(map(inner, whole[key]))
    if "items" in whole:
        whole["items"] = inner(whole["items"])
    if "properties" in whole:
        whole["properties"] = {key: inner(part) for key, part in whole["properties"].items()}
    return whole
