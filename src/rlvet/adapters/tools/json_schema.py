"""Reads tools from the JSON Schemas that OpenEnv and MCP publish."""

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
