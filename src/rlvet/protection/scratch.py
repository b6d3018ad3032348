"""Moves a worker into a throwaway copy of the user's folder, since tools run for real."""

import os
import shutil
from pathlib import Path

SCRATCH = "RLVET_SCRATCH"  # An environment variable. The supervisor makes and removes the folder.
_MOST_BYTES, _MOST_FILES = 20 * 10**6, 1000
_home: Path | None = None


def users_folder() -> Path:
    """Where the paths that the user typed start from."""
    return _home or Path.cwd()


def enter_scratch() -> bool:
    """Return False if this was done before.

    Relative paths still lead to the user's data. What is too large to copy is linked.
    """
    global _home
    if _home:
        return False
    _home = Path.cwd()
    scratch, bytes_left, files_left = Path(os.environ[SCRATCH]), _MOST_BYTES, _MOST_FILES
    # Files first: they are the likeliest to be both small and overwritten.
    for entry in sorted(Path.cwd().iterdir(), key=lambda entry: (entry.is_dir(), entry.name)):
        sizes = _sizes(entry, bytes_left, files_left)
        copy = scratch / entry.name
        if copy.exists():  # Ray keeps its own files here.
            continue
        if sizes is None or entry in scratch.parents or entry == scratch:
            copy.symlink_to(entry)
            continue
        bytes_left, files_left = bytes_left - sum(sizes), files_left - len(sizes)
        (shutil.copytree if entry.is_dir() else shutil.copy2)(entry, copy)
    os.chdir(scratch)
    return True


def _sizes(entry: Path, most_bytes: int, most_files: int) -> list[int] | None:
    """Return the size of each thing in the entry, or None if it is not to be copied."""
    if entry.name.startswith(".") and entry.is_dir():
        return None
    sizes, waiting = list[int](), [entry]
    while waiting:
        path = waiting.pop()
        if path.is_symlink() or not os.access(path, os.R_OK):
            return None
        if not (path.is_dir() or path.is_file()):
            return None
        sizes.append(path.stat().st_size)
        most_bytes -= sizes[-1]
        if most_bytes < 0 or len(sizes) > most_files:
            return None
        waiting += path.iterdir() if path.is_dir() else ()
    return sizes
