"""Finds values for a tool's parameters: in its schema and description, and in what was shown.

Tools run for real, so a path or command is never made up: it comes from the environment's own
words, and no value leads out of the working directory or onto a network.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from rlvet.adapters.tools.risk import takes_place, takes_program, words_in
from rlvet.core.tools import Parameter

MOST_REMEMBERED = 64  # Texts. A larger cache would pass for the environment's own memory growth.
_EDGES: dict[str, list[Any]] = {
    "string": ["", " ", "0", "1", "a", "yes", "no", "unknown"],
    "integer": [0, 1, 2, 3, -1, 5, 10, 100],
    "number": [0.0, 1.0, 0.5, -1.0, 2.0, 10.0, 100.0],
    "boolean": [False, True],
    "null": [None],
}
_WAITS = {"seconds", "secs", "duration", "timeout", "delay", "sleep", "wait"}
_SMALL_RANGE, _LONGEST_TEXT, _MOST_PIECES, _LONGEST_PIECE, _DEEPEST = 12, 4000, 200, 200, 4
_NUMBER = r"-?\d{1,15}(?:\.\d+)?"
_RANGE = re.compile(
    rf"between ({_NUMBER}) and ({_NUMBER})|({_NUMBER}) ?(?:to|through|\.\.|-|\u2013) ?({_NUMBER})"
    rf"|\[({_NUMBER}), ?({_NUMBER})\]",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""(?<!\w)(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`)(?!\w)""")
_OPTIONS = re.compile(
    r"(?:\bone of|\beither|:|\()\s*:?\s*([\w-]+(?:(?:,? or |, ?|/)[\w-]+)+)", re.I
)
_LEADS_OUT = re.compile(r"(?:^|\s)[/\\~$%]|\.\.[/\\]|^\.+$|://|^[A-Za-z]:[/\\]|\*")


def is_delicate(parameter: Parameter) -> bool:
    """Whether it takes a path, an address or a command."""
    return takes_place(parameter) or takes_program(parameter)


def documented_values(parameter: Parameter) -> list[Any]:
    """Return values that the schema or the description offers as valid."""
    return _distinct(value for form in _forms(parameter) for value in _documented(form))


def is_documented(parameter: Parameter, value: Any) -> bool:
    for form in _forms(parameter):
        ends = _range(form)
        if ends and isinstance(value, int | float) and ends[0] <= value <= ends[1]:
            return True
    return value in documented_values(parameter)


def fixed_values(parameter: Parameter, depth: int = 0) -> list[Any]:
    """Return the documented values, and then edge values of the right type."""
    edges = (value for form in _forms(parameter) for value in _edges(form, depth))
    return _distinct((*documented_values(parameter), *edges))


def shown_values(parameter: Parameter, text: str, depth: int = 0) -> list[Any]:
    """Return the pieces of a text that fit, in order of appearance."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}\n{text[-_LONGEST_TEXT // 2 :]}"
    return _distinct(value for form in _forms(parameter) for value in _shown(form, text, depth))


def _forms(parameter: Parameter) -> list[Parameter]:
    """Split a union into parameters of one type each."""
    schema = parameter.schema
    if "enum" in schema or "const" in schema:
        return [parameter]
    parts = schema.get("anyOf") or schema.get("oneOf")
    if not parts and isinstance(schema.get("type"), list):
        parts = [schema | {"type": name} for name in schema["type"]]
    return (
        [form for part in parts for form in _forms(_like(parameter, part))]
        if parts
        else [parameter]
    )


def _like(parameter: Parameter, schema: Any, name: str | None = None) -> Parameter:
    schema = schema if isinstance(schema, dict) else {}
    about = schema.get("description") or ("" if name else parameter.description)
    return Parameter(name or parameter.name, schema, about)


def _type(form: Parameter) -> str:
    return form.schema.get("type", "string")


def _documented(form: Parameter) -> list[Any]:
    if "enum" in form.schema or "const" in form.schema:
        return list(form.schema.get("enum", [form.schema.get("const")]))
    if _type(form) == "boolean":
        return _EDGES["boolean"]
    if ends := _range(form):
        low, high = ends
        if _type(form) == "number":
            return [low, high, (low + high) / 2]
        if high - low < _SMALL_RANGE:
            return list(range(int(low), int(high) + 1))
        return [int(low), int(high), int(low + high) // 2]
    if _type(form) != "string":
        return []
    options = _quoted(form.description)
    if not options and not is_delicate(form) and (listed := _OPTIONS.search(form.description)):
        options = re.split(r",? or |, ?|/", listed[1])
    return [option for option in options if not _LEADS_OUT.search(option)]


def _range(form: Parameter) -> tuple[float, float] | None:
    if _type(form) not in ("integer", "number") or "enum" in form.schema or _waits(form):
        return None
    schema, stated = form.schema, _RANGE.search(form.description)
    low, high = schema.get("minimum"), schema.get("maximum")
    if stated and None in (low, high):
        low, high = (float(end) for end in stated.groups() if end)
    return (low, high) if low is not None and high is not None and low <= high else None


def _waits(form: Parameter) -> bool:
    """A long wait that was asked for would pass for a hang."""
    return bool(words_in(f"{form.name} {form.description}") & _WAITS)


def _edges(form: Parameter, depth: int) -> list[Any]:
    schema, kind = form.schema, _type(form)
    if "enum" in schema or "const" in schema or depth > _DEEPEST:
        return []
    if kind == "array":
        if "prefixItems" in schema:
            columns = [fixed_values(_like(form, s), depth + 1) for s in schema["prefixItems"]]
            return [list(row) for row in zip(*columns, strict=False)]
        items = fixed_values(_like(form, schema.get("items")), depth + 1)
        sizes = (schema.get("minItems", 1), 2, 3)
        return [[], *([item] * size for size in sizes for item in items[:3])]
    if kind == "object":
        fields = schema.get("properties", {})
        columns = [fixed_values(_like(form, s, key), depth + 1) for key, s in fields.items()]
        return [*(dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=False)), {}]
    if takes_place(form):
        return []
    if takes_program(form):
        return [""]
    return _EDGES.get(kind, [])[: 1 if kind != "string" and _waits(form) else None]


def _shown(form: Parameter, text: str, depth: int) -> list[Any]:
    kind = _type(form)
    if "enum" in form.schema:
        places = {re.search(rf"\b{re.escape(str(v))}\b", text): v for v in form.schema["enum"]}
        return [places[found] for found in sorted(filter(None, places), key=re.Match.start)]
    if kind == "array" and depth < _DEEPEST and "prefixItems" not in form.schema:
        items = shown_values(_like(form, form.schema.get("items")), text, depth + 1)
        singles = [[item] for item in items]
        return [*singles, items] if len(items) > 1 and not is_delicate(form) else singles
    if kind in ("integer", "number") and not (_waits(form) or takes_place(form)):
        numbers = map(float, re.findall(rf"(?<![\d.])(?:(?<!\w)-)?{_NUMBER[2:]}", text))
        whole = kind == "integer"
        return [int(n) if whole else n for n in numbers if n.is_integer() or not whole]
    if kind != "string" or "const" in form.schema:
        return []
    if takes_program(form):
        return [piece for piece in re.findall(r"`([^`\n]+)`", text) if not _LEADS_OUT.search(piece)]
    if takes_place(form):
        on_disk = words_in(form.name).isdisjoint(("url", "uri", "link", "host", "hostname", "ip"))
        return [p for p in _pieces(text) if on_disk and re.fullmatch(r"\w[\w./-]*", p)]
    return list(_pieces(text))


@lru_cache(maxsize=MOST_REMEMBERED)
def _pieces(text: str) -> tuple[str, ...]:
    """Words, quotations, and the phrases between punctuation."""
    found = [(match.start(), "".join(match.groups(""))) for match in _QUOTED.finditer(text)]
    for pattern in (r"[^\s,;=|()\[\]{}\"]+", r"(?:[^\n,;:=|()\[\]{}\"!?.]|\.(?=\S)|:(?=/))+"):
        found += [
            (match.start(), match[0].strip(" .:!?'`")) for match in re.finditer(pattern, text)
        ]
    pieces = (piece for _, piece in sorted(found, key=lambda pair: pair[0]))
    usable = (p for p in pieces if 0 < len(p) <= _LONGEST_PIECE and not _LEADS_OUT.search(p))
    return tuple(dict.fromkeys(usable))[:_MOST_PIECES]


def _quoted(text: str) -> list[str]:
    return ["".join(groups) for groups in _QUOTED.findall(text)]


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())
