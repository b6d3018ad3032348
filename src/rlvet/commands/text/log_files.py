"""Finds and reads the files of a `--completions` log."""

import re
from collections.abc import Iterator
from pathlib import Path

from rlvet.commands.dataset.files import read_rows
from rlvet.core.errors import UsageError
from rlvet.core.rows import Rows

_MOST_COMPLETIONS = 200_000
_LOG_NAME = re.compile(r"(completions_)?(\d+)\.(parquet|jsonl)(\.gz)?", re.IGNORECASE)


def read_log(given: str, directory: str) -> Iterator[tuple[str, Rows]]:
    """Yield each file's name and rows. Of a long run's folder, only the latest steps are read."""
    path, total = Path(directory, Path(given.strip()).expanduser()), 0
    if not path.exists():
        raise UsageError(f"--completions {given}: there is no such file or folder.")
    for file in _files_in(path) if path.is_dir() else [path]:
        yield str(file), (rows := read_rows(file, option="--completions"))
        if (total := total + len(rows)) >= _MOST_COMPLETIONS:
            return


def _files_in(folder: Path) -> list[Path]:
    inner = folder / "completions"  # TRL's place for them, under its output_dir.
    names = {
        file: _LOG_NAME.fullmatch(file.name)
        for file in (inner if inner.is_dir() else folder).iterdir()
    }
    # A run that was killed may leave its last file empty.
    steps = {file: int(name[2]) for file, name in names.items() if name and file.stat().st_size}
    if not steps:
        raise UsageError(
            f"--completions {folder} holds no file such as TRL's completions_00010.parquet or "
            "verl's 10.jsonl."
        )
    return sorted(steps, key=steps.__getitem__, reverse=True)
