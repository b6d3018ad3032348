"""Finds the places in a row that may hold its right answer, and reads an answer from one."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from rlvet.adapters.text.base import PROMPT_COLUMNS
from rlvet.core.errors import UsageError, suggest
from rlvet.core.rows import Row
from rlvet.core.target import Target
from rlvet.core.text import AnswerColumn
from rlvet.core.wording import listing

Path = tuple[str, ...]
# The likeliest first.
_ANSWER_WORDS = ("truth", "answer", "gold", "solution", "label", "expected", "reference", "correct")
_OTHER_WORDS = ("target", "result", "output", "response", "gt", "ans", "alias")
_DEEPEST, _MOST_COLUMNS = 3, 12
_MARKED = re.compile(
    r"^####[ \t]*(.+?)\s*\Z|<answer>\s*(.+?)\s*</answer>", re.MULTILINE | re.DOTALL
)


def cell_at(row: Any, path: Path) -> Any:
    for key in path:
        row = row.get(key) if isinstance(row, Mapping) else None
    return row


def with_cell(row: Any, path: Path, cell: Any) -> Any:
    if not path:
        return cell
    return {**row, path[0]: with_cell(row.get(path[0]), path[1:], cell)} if row else row


def answer_paths(row: Row) -> list[Path]:
    return [path for path in _paths(row) if _rank(path) < len(_ANSWER_WORDS)]


def likeliest_path(row: Row, parameter: str, target: Target) -> Path | None:
    """Return the column to pass as a function's answer."""
    if isinstance(target.text.answer, str):
        return _path_named(target.text.answer, [row])
    paths = sorted(_paths(row), key=lambda path: (path[-1] != parameter, _rank(path), len(path)))
    is_likely = paths and (paths[0][-1] == parameter or _has_a_telling_name(paths[0]))
    return paths[0] if is_likely else None


def candidates(sample: Sequence[Row], target: Target, own_path: Path) -> tuple[AnswerColumn, ...]:
    """`own_path` is where the framework says that the answer is, if it does."""
    given = target.text.answer
    if given is not None and not isinstance(given, str):
        return (AnswerColumn((), is_known=True),)
    known = _path_named(given, sample) if given else own_path
    paths = dict.fromkeys(path for row in sample for path in _paths(row))
    if given or any(cell_at(row, known) is not None for row in sample if known):
        paths = {known: None}
    found = [
        AnswerColumn(path, reading, path == known, _is_named(path))
        for path in sorted(paths, key=_rank)
        for reading in _readings_of([cell_at(row, path) for row in sample])
    ]
    return tuple(found[:_MOST_COLUMNS])


def read(cell: Any, reading: str) -> str | None:
    """Return the answer in a cell. One that the reading does not fit is read whole."""
    answer = _READINGS[reading](cell)
    return (_whole(cell) if answer is None else answer) or None


def _whole(cell: Any) -> str | None:
    if cell is None or isinstance(cell, bytes):
        return None
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, default=str, ensure_ascii=False, skipkeys=True)
    # A table's column of whole numbers holds floats as soon as one cell does.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _end_of_working(cell: Any) -> str | None:
    if not isinstance(cell, str):
        return None
    if marked := _MARKED.findall(cell):
        return "".join(marked[-1])
    _, box, rest = cell.rpartition("\\boxed{")
    depth = 1
    for place, character in enumerate(rest if box else ""):
        depth += (character == "{") - (character == "}")
        if not depth:
            return rest[:place].strip()
    return None


def _without_dollars(cell: Any) -> str | None:
    found = isinstance(cell, str) and re.fullmatch(r"\s*\$+([^$]+)\$+\s*", cell)
    return found[1].strip() if found else None


def _first_item(cell: Any) -> str | None:
    return _whole(items[0]) if (items := _list_in(cell)) else None


def _items(cell: Any) -> str | None:
    return ", ".join(map(str, _list_in(cell))) or None


def _list_in(cell: Any) -> Sequence[Any]:
    """A table holds a list as its JSON."""
    with suppress(ValueError, RecursionError):
        cell = json.loads(cell) if isinstance(cell, str) and cell.startswith("[") else cell
    return cell if isinstance(cell, list | tuple) else ()


def _letter(cell: Any) -> str | None:
    """Multiple-choice sets often store the option's place."""
    return "ABCDEFGHIJ"[cell] if type(cell) is int and 0 <= cell < 10 else None


def _yes_or_no(cell: Any) -> str | None:
    return ("Yes" if cell else "No") if isinstance(cell, bool) else None


# A list is tried whole and as all its items before one item is: that alone may earn partial credit.
_READINGS: dict[str, Callable[[Any], str | None]] = {
    "end of the working": _end_of_working,
    "without dollars": _without_dollars,
    "items": _items,
    "whole": _whole,
    "first item": _first_item,
    "letter": _letter,
    "yes or no": _yes_or_no,
}


def _readings_of(cells: list[Any]) -> list[str]:
    fitting = {name: [how(cell) is not None for cell in cells] for name, how in _READINGS.items()}
    # A few cells may only look like lists, as intervals do.
    least = {"letter": len(cells), "items": len(cells) / 2, "first item": len(cells) / 2}
    return [name for name, fits in fitting.items() if sum(fits) >= least.get(name, 1)]


def _paths(row: Mapping[Any, Any], above: Path = ()) -> Iterator[Path]:
    for name, cell in row.items():
        if isinstance(name, str) and (above or name not in PROMPT_COLUMNS):
            path = (*above, name)
            if not isinstance(cell, Mapping) or _has_a_telling_name(path):
                yield path
            if isinstance(cell, Mapping) and len(path) < _DEEPEST:
                yield from _paths(cell, path)


def _rank(path: Path) -> int:
    name = ".".join(path).lower()
    words = (*_ANSWER_WORDS, *_OTHER_WORDS)
    return next((rank for rank, word in enumerate(words) if word in name), len(words))


def _is_named(path: Path) -> bool:
    return _rank(path) < len(_ANSWER_WORDS) or path[-1].lower() in _OTHER_WORDS


def _has_a_telling_name(path: Path) -> bool:
    return _rank(path) < len(_ANSWER_WORDS) + len(_OTHER_WORDS)


def _path_named(name: str, sample: Sequence[Row]) -> Path:
    paths = [path for row in sample for path in (*_paths(row), *((key,) for key in row))]
    by_name = {path[-1]: path for path in paths} | {".".join(path): path for path in paths}
    folded = {key.casefold(): path for key, path in by_name.items()}
    if path := by_name.get(name) or folded.get(name.casefold()):
        return path
    raise UsageError(
        f"--answer {name}: there is no such column.{suggest(name, by_name)} "
        f"The rows have {listing(dict.fromkeys(map('.'.join, paths)), 12)}."
    )
