"""Reads JSON Lines, or one JSON array. Each reader raises ValueError with the place of a fault."""

import io
import json
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from typing import Any, TextIO

from rlvet.core.rows import DEEPEST, Numbered

_SAMPLE_BYTES = 10 * 2**20  # `datasets` takes the types from this much of a file.
_EXACT_IN_A_FLOAT = 2**53


def json_lines(text: TextIO) -> Numbered:
    for number, line in enumerate(text, 1):
        if line.strip() == "{":
            raise ValueError(
                f"line {number}: an object goes on over several lines, where a list of rows or "
                "one row a line is expected"
            )
        if line.strip():
            yield number, _parsed(line.rstrip(), number)


def json_array(text: TextIO) -> Numbered:
    return enumerate(_parsed(text.read(), 1), 1)


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise ValueError(f"{where}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise ValueError(
            f"from line {first_line}: a value is nested over {DEEPEST} deep, the limit"
        ) from None
    except ValueError:
        raise ValueError(f"from line {first_line}: a number has too many digits") from None


def with_column_types(rows: Numbered) -> Numbered:
    """A column with one fraction is all floats, and one of ISO dates holds datetimes.

    Arrow is asked column by column, since one of mixed types would make it refuse them all.
    """
    sample, cells, size = [], defaultdict[str, list[str]](list), 0
    for number, row in rows:
        sample.append((number, row))
        for name, value in row.items() if isinstance(row, dict) else ():
            with suppress(RecursionError):  # The row is refused when it is packed.
                cells[name].append(json.dumps({"cell": value}))
                size += len(cells[name][-1])
        if size > _SAMPLE_BYTES:
            break
    types = {name: found for name, some in cells.items() if (found := _conversion(some))}
    cells.clear()
    for number, row in chain(sample, rows):
        for name in types.keys() & row.keys() if isinstance(row, dict) else ():
            row[name] = _converted(row[name], types[name])
        yield number, row


def _conversion(cells: list[str]) -> Any:
    import pyarrow.json

    # Arrow's reader recurses without a limit. No value with fewer brackets is too deep for it.
    if any(cell.count("[") + cell.count("{") > 10 * DEEPEST for cell in cells):
        return None
    content = "\n".join(cells).encode()
    in_one_block = pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1)
    try:
        table = pyarrow.json.read_json(io.BytesIO(content), in_one_block)
        return _outline(table.schema.field("cell").type)
    except (pyarrow.ArrowException, RecursionError):
        return None


def _outline(kind: Any) -> Any:
    """Return float or datetime, or a list or dict that leads to one, or else None."""
    from pyarrow import types

    if types.is_list(kind):
        item = _outline(kind.value_type)
        return item and [item]
    if types.is_struct(kind):
        members = {member.name: _outline(member.type) for member in kind}
        return members if any(members.values()) else None
    return float if types.is_floating(kind) else datetime if types.is_timestamp(kind) else None


def _converted(value: Any, outline: Any) -> Any:
    if outline is float and type(value) is int and abs(value) <= _EXACT_IN_A_FLOAT:
        return float(value)
    if outline is datetime and isinstance(value, str):
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(value)
            return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    if isinstance(outline, list) and isinstance(value, list):
        return [_converted(item, outline[0]) for item in value]
    # Objects whose keys vary are left as they were written.
    if isinstance(outline, dict) and isinstance(value, dict) and value.keys() == outline.keys():
        return {key: _converted(item, outline[key]) for key, item in value.items()}
    return value
