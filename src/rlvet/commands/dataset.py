"""Reads the rows that a tool environment's reset() is given: JSON Lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from rlvet.core.errors import UsageError
from rlvet.core.wording import count, type_name

Row = dict[str, Any]
LARGEST_FILE = 256 * 2**20
MOST_ROWS = 10_000  # Later rows of a file are checked, but not played.
_WHOLE = re.compile(r"-?(0|[1-9]\d{0,17})")  # "007" is a code, and stays text.
_REAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")


def rows_of(dataset: Iterable[Any]) -> tuple[Row, ...]:
    """Take the rows of a dataset given in Python."""
    rows = list(islice(dataset, MOST_ROWS))
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise UsageError(f"Row {number} of the dataset is {type_name(row)}, not a dict.")
    if not rows:
        raise UsageError("The dataset has no rows.")
    return tuple(map(dict, rows))


def read_rows(path: Path) -> dict[int, Row]:
    """Return each row by the line that it starts on."""
    readers = {".jsonl": _json_lines, ".ndjson": _json_lines, ".json": _json_lines}
    read = (readers | {".csv": _table, ".tsv": _table}).get(path.suffix.lower())
    if read is None:
        raise UsageError(f"--dataset {path}: expected a .jsonl, .csv or .tsv file.")
    text = _text(path)
    try:
        every = read(text)
        rows = dict(islice(every, MOST_ROWS))
        for _ in every:
            pass
    except ValueError as error:
        raise UsageError(f"{path}, {error}.") from None
    if not rows:
        raise UsageError(f"{path} has no rows.")
    if read is _table:
        _convert_columns(list(rows.values()), decimal_comma=_separator(text) == ";")
    # As the datasets library does, so reset() sees what it will see in training.
    blanks = dict.fromkeys(key for row in rows.values() for key in row)
    return {line: blanks | row for line, row in rows.items()}


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > LARGEST_FILE:
        raise UsageError(f"{path} is larger than {LARGEST_FILE // 2**20} MiB, the limit.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def _json_lines(text: str) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if line.lstrip().startswith("["):
            raise ValueError(f"line {number}: this is a list, but JSON Lines has one object a line")
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            where = f"line {number}, column {error.colno}"
            raise ValueError(f"{where}: not valid JSON ({error.msg})") from None
        except (RecursionError, ValueError):
            raise ValueError(f"line {number}: too deeply nested, or a number too long") from None
        if not isinstance(row, dict):
            raise ValueError(f"line {number}: a row must be an object, not {type_name(row)}")
        yield number, row


def _separator(text: str) -> str:
    """Spreadsheets separate with semicolons wherever the decimal mark is a comma."""
    heading = re.sub(r'"[^"]*"', "", text.lstrip().partition("\n")[0])
    return max(",;\t", key=heading.count)


def _table(text: str) -> Iterator[tuple[int, Row]]:
    separator, text = _separator(text), re.sub(r"\Asep=.(?=\n)", "", text)  # Excel's own hint.
    csv.field_size_limit(LARGEST_FILE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    names, line = list[str](), 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                if names:
                    yield line, _row(names, cells, line)
                else:
                    names = _names(cells, line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: not valid CSV ({error})") from None


def _names(cells: list[str], line: int) -> list[str]:
    names = [cell.strip() for cell in cells]
    while not names[-1]:
        names.pop()
    seen = set()
    for place, name in enumerate(names, 1):
        if not name or name in seen:
            problem = f"repeats the name {name!r}" if name else "has no name"
            raise ValueError(f"line {line}: column {place} {problem}")
        seen.add(name)
    return names


def _row(names: list[str], cells: list[str], line: int) -> Row:
    if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
        has = count(len(cells), "cell")
        raise ValueError(f"line {line}: the row has {has}, and the heading {len(names)}")
    if failed := next(filter(_SPREADSHEET_ERROR.fullmatch, cells), None):
        raise ValueError(f"line {line}: a cell holds the spreadsheet error {failed}")
    return dict(zip(names, cells, strict=False))


def _convert_columns(rows: list[Row], *, decimal_comma: bool) -> None:
    """A column that is all numbers or all truth values becomes so, and an empty cell None."""
    for name in rows[0]:
        cells = [row[name].strip() for row in rows if row[name].strip()]
        convert: Any = str
        dotted = [cell.replace(",", ".") for cell in cells] if decimal_comma else cells
        if all(map(_WHOLE.fullmatch, cells)):
            convert = int
        elif all(map(_REAL.fullmatch, dotted)) and not all(map(str.isdigit, cells)):
            convert = _real
        elif {cell.lower() for cell in cells} <= {"true", "false"}:
            convert = _truth
        for row in rows:
            row[name] = convert(row[name]) if row[name].strip() else None


def _real(cell: str) -> float:
    return float(cell.replace(",", "."))


def _truth(cell: str) -> bool:
    return cell.strip().lower() == "true"
