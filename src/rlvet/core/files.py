"""Reads and writes rlvet's JSON files."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from rlvet.core.errors import UsageError

FORMAT = 2
LARGEST_FILE = 64 * 2**20
# Python's JSON reader also gives NaN and the infinities, which a page cannot draw.
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Saved = TypeVar("Saved")


def read_document(path: Path) -> dict[str, Any]:
    """Return the contents of a saved report or piece of evidence."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise UsageError(f"{path} is larger than {LARGEST_FILE // 2**20} MiB, the limit.")
        document = json.loads(content)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be an rlvet file.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise UsageError(f'{path} is not an rlvet file: it has no "format" number.')
    if version > FORMAT:
        raise UsageError(
            f"{path} has format {version}, and this rlvet reads up to {FORMAT}. Upgrade rlvet."
        )
    return document


def converted(document: Any, kind: type[Saved], complaint: str) -> Saved:
    """Build a dataclass from its JSON form, or raise UsageError naming the field that is wrong."""
    try:
        return msgspec.convert(document, kind)
    except ValueError as error:
        raise UsageError(f"{complaint}: {error}.") from None


def to_text(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def require_writable(path: Path) -> None:
    """Fail now, rather than after a minute's work, if `path` cannot be written."""
    try:
        if path.is_dir():
            raise UsageError(f"Cannot write {path}: it is a directory.")
        if not _is_device(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader sees the old content or the new, never a part."""
    try:
        if _is_device(path):
            path.write_bytes(content)
            return
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".rlvet-{os.getpid()}.tmp")
        try:
            draft.write_bytes(content)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _is_device(path: Path) -> bool:
    # Renaming over /dev/null or a pipe would destroy it.
    return path.exists() and not path.is_file()
