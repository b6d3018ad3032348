"""Reads a dataset from a file, by the kind that its name says."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rlvet.commands.dataset.json_rows import json_array, json_lines, with_column_types
from rlvet.core.errors import UsageError, suggest
from rlvet.core.rows import Numbered, Row, Rows

LARGEST_FILE = 256 * 2**20
_MOST_PARQUET_ROWS = 10**7  # A small file can stand for any number.
_JSON, _TABLES, _PARQUET = (".jsonl", ".ndjson", ".json"), (".csv", ".tsv"), (".parquet", ".pq")


def read_rows(path: Path, most: int | None = None, option: str = "--dataset") -> Rows:
    """Return the file's rows, or the first `most` of them."""
    kind, unit = Path(path.name.lower().removesuffix(".gz")).suffix, "row"
    if kind not in (*_JSON, *_TABLES, *_PARQUET):
        raise UsageError(
            f"{option} {path}: expected a .jsonl, .json, .parquet, .csv or .tsv file, which may "
            f"be gzipped, or {'FILE.py:NAME' if option == '--dataset' else 'a folder'}."
        )
    try:
        if kind in _PARQUET:
            numbered: Numbered = enumerate(_parquet(_content(path)), 1)
        elif kind in _TABLES:
            from rlvet.commands.dataset.table import table_rows

            numbered = enumerate(table_rows(_text(path).read()), 1)
        elif _holds_one_list(text := _text(path)):
            numbered = with_column_types(json_array(text))
        else:
            numbered, unit = with_column_types(json_lines(text)), "line"
        return Rows.pack(islice(numbered, most), str(path), unit)
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except ValueError as problem:
        raise UsageError(f"{path}, {problem}.") from None


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
            content = (gzip.GzipFile(fileobj=file) if is_gzipped else file).read(LARGEST_FILE + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"{path} is not a whole gzip file: {error}.") from None
    except OSError as error:
        neighbours = path.parent.glob("*.*") if isinstance(error, FileNotFoundError) else ()
        hint = suggest(str(path), map(str, neighbours))
        raise UsageError(f"Cannot read {path}: {error.strerror}.{hint}") from None
    if len(content) > LARGEST_FILE:
        raise UsageError(f"{path} holds more than {LARGEST_FILE // 2**20} MiB, the limit.")
    return content


def _text(path: Path) -> io.TextIOWrapper:
    content = _content(path)
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content))


def _holds_one_list(text: io.TextIOWrapper) -> bool:
    opening = text.read(4096).lstrip()
    text.seek(0)
    return opening.startswith("[")


def _parquet(content: bytes) -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pyarrow.BufferReader(content))
        if file.metadata.num_rows > _MOST_PARQUET_ROWS:
            raise ValueError(f"which has over {_MOST_PARQUET_ROWS:,} rows, is past the limit")
        for batch in file.iter_batches(1024, use_threads=False):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, OverflowError) as error:
        raise ValueError(f"read as Parquet: {str(error).strip(' .')}") from None
