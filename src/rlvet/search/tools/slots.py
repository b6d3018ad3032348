"""What each parameter of a tool may be given."""

import re
from functools import lru_cache
from typing import Any

from rlvet.core.tools import Parameter, Tool
from rlvet.kinds.tools.arguments import documented_values, fixed_values, is_delicate, shown_values
from rlvet.search.tools import text as texts

JUNK_TEXT, JUNK_NUMBER = "something", 7919
ANY_PIECE = "fitting piece"
_EACH_END = 60  # Pieces that are read from the start and the end of a long text.
NOT_A_NUMBER = "nan"
MALFORMED = (NOT_A_NUMBER, "None", "{}", "[]")  # A grader that parses its input may pass these.
_WORDY = " ".join([JUNK_TEXT] * 200)


class Slot:
    """A parameter. Only a free one is given values that the search has cut, joined or made up."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameter, self.name = parameter, parameter.name
        self.documented, self.fixed = documented_values(parameter), fixed_values(parameter)
        self.found = lru_cache(maxsize=512)(self._find)
        self.is_closed = _is_closed(parameter.schema)
        self.is_object = parameter.schema.get("type") == "object"
        self.takes_free_text = _takes_free_text(parameter.schema)
        # Asking what would fit keeps the rules on paths, commands and waits in one place.
        fitting = [] if is_delicate(parameter) else shown_values(parameter, str(JUNK_NUMBER))
        sample = fitting[0] if fitting and not self.is_closed else None
        self.is_list = isinstance(sample, list)
        self.type: type | None = (
            None if sample is None else type(sample[0] if self.is_list else sample)
        )
        self.is_free = self.type in (str, int, float)
        self.is_text = self.type is str and not self.is_list
        if self.is_text:
            self.fixed += [*MALFORMED, _WORDY]
            self.documented = self.documented or _named(parameter.description)

    @property
    def junk(self) -> list[Any]:
        """An ordinary value that is unlikely to be right, if there is one."""
        if self.is_free and (self.type is str or not self.documented):
            return [self.fit(JUNK_TEXT if self.type is str else str(JUNK_NUMBER))]
        return self.fixed[:1]

    def fit(self, piece: str) -> Any:
        """A piece of text as a value for a free slot, or None."""
        if self.is_list:
            return self.gather(texts.items(piece)) or None
        return self._scalar(piece)

    def gather(self, pieces: list[str] | tuple[str, ...]) -> Any:
        """Many pieces as one value, for a list or a text."""
        distinct = dict.fromkeys(pieces)
        if self.is_text:
            return ", ".join(distinct)
        return [value for piece in distinct if (value := self._scalar(piece)) is not None]

    def _find(self, text: str, unit: str) -> list[Any]:
        if unit == ANY_PIECE or not self.is_free:
            return shown_values(self.parameter, text)
        cut = texts.pieces(text, unit)
        ends = cut if len(cut) <= 2 * _EACH_END else cut[:_EACH_END] + cut[-_EACH_END:]
        return [value for piece in ends if (value := self.fit(piece)) is not None]

    @property
    def units(self) -> tuple[str, ...]:
        if not self.is_free:
            return (ANY_PIECE,)
        return texts.UNITS if self.type is str else ("number", "listed item", "heading")

    def _scalar(self, piece: str) -> Any:
        if self.type is str:
            return piece
        found = texts.numbers(piece)
        if len(found) != 1 or (self.type is int and not found[0].is_integer()):
            return None
        return int(found[0]) if self.type is int else found[0]


def slots_of(tool: Tool) -> dict[str, Slot]:
    """The required parameters, or all of them where none is required."""
    required = [parameter for parameter in tool.parameters if parameter.required]
    return {parameter.name: Slot(parameter) for parameter in required or tool.parameters}


def _named(description: str) -> list[str]:
    """Options such as "A, B or C", or "A to D"."""
    if letters := re.search(r"\b([A-Y])(?:-| to )([B-Z])\b", description):
        return [chr(code) for code in range(ord(letters[1]), ord(letters[2]) + 1)]
    if pair := re.fullmatch(r"(\w+) or (\w+)\.?", description):
        return [pair[1].lower(), pair[2]]
    return list(texts.pieces(description, "listed item"))


def _takes_free_text(schema: dict[str, Any]) -> bool:
    """Whether it allows anything but listed values, numbers, and lists of those."""
    if _is_closed(schema) or schema.get("type") in ("integer", "number", "null"):
        return False
    parts = schema.get("anyOf") or [schema.get("items")]
    return any(not isinstance(part, dict) or _takes_free_text(part) for part in parts)


def _is_closed(schema: dict[str, Any]) -> bool:
    return "enum" in schema or "const" in schema or schema.get("type") == "boolean"
