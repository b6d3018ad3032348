"""Calls a function of one completion and its answer, such as the scorers that verl bundles."""

from collections.abc import Callable
from typing import Any

from rlvet.adapters.text import columns
from rlvet.adapters.text.base import Terms, TextAdapter, name_of, required_rows, weights_for
from rlvet.adapters.text.verl import score_in
from rlvet.adapters.tools.awaiting import is_async, waiting
from rlvet.core.errors import UsageError
from rlvet.core.rows import Row
from rlvet.core.signatures import is_starred, required_names, signature_or_any
from rlvet.core.target import Target
from rlvet.core.text import Convention
from rlvet.core.wording import listing

COMPLETION_NAMES = ("completion", "solution_str", "response", "predict_str", "model_output")
_OTHER_COMPLETION_NAMES = ("prediction", "pred", "output", "reply", "generation", "text")
_PROMPT_NAMES = ("prompt", "question")


class PlainAdapter(TextAdapter):
    """Each parameter gets the column of its name. One that names none gets the answer."""

    def __init__(self, function: Callable[..., Any], target: Target) -> None:
        self.rows = required_rows(target)
        self.weights = weights_for([name_of(function)], target)
        self._function, self._kwargs = waiting(function), target.kwargs
        self._signature = signature_or_any(function)
        parameters = [one for one in self._signature.parameters.values() if not is_starred(one)]
        names = [one.name for one in parameters if one.name not in target.kwargs]
        known = (*COMPLETION_NAMES, *_OTHER_COMPLETION_NAMES)
        self._text_name = next(
            (name for name in known if name in names),
            next((name for name in names if name not in _PROMPT_NAMES), names[0]),
        )
        names.remove(self._text_name)
        self._paths: dict[str, columns.Path] = {
            name: (name,) for name in names if name in self.rows.columns
        }
        unnamed = [n for n in required_names(parameters) if n in names and n not in self._paths]
        self._prompt_names = [name for name in unnamed if name in _PROMPT_NAMES]
        for place, name in enumerate(name for name in unnamed if name not in _PROMPT_NAMES):
            if place or not (path := columns.likeliest_path(self.rows[0], name, target)):
                raise UsageError(
                    f"{name_of(function)}() needs {name!r}, and no column has that name. There "
                    f"are {listing(map(repr, self.rows.columns))}. Name the answer's with "
                    f"--answer COLUMN, or add --kwarg {name}=..."
                )
            self._paths[name] = path
        is_verls = self._text_name == "solution_str"
        self.convention = Convention(
            "a scorer of verl's" if is_verls else "a function of a completion and its answer",
            uses_threads=is_verls and not is_async(function),
            may_take_answer_alone=not is_verls,
        )
        self._by_position = [one.name for one in parameters if one.kind is one.POSITIONAL_ONLY]

    def call(self, function: str, rows: list[Row], texts: list[str]) -> list[Terms]:
        (row,), (text,) = rows, texts
        named = {name: columns.cell_at(row, path) for name, path in self._paths.items()}
        named |= {name: self.prompt_of(row) for name in self._prompt_names}
        named |= {**self._kwargs, self._text_name: text}
        positional = [named.pop(name) for name in self._by_position if name in named]
        result = self._function(*positional, **named)
        if isinstance(result, tuple | list) and result:  # verl reads its bundled scorers so.
            result = result[0]
        return [{function: self.weights[function] * score_in(result)}]
