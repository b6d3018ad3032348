"""Where the kernel cannot guard the files, a worker works in a copy of the project."""

import os
import shutil
import sys
from collections import deque
from itertools import islice
from pathlib import Path

from rlvet.protection.places import Place, Places, file_of, is_file, place_of

MOST_BYTES, MOST_ENTRIES = 200 * 10**6, 10_000
_MOST_NEIGHBOURS = 200


def copy_project(target: str, places: Places, root: str) -> None:
    """Copy /a/b to ROOT/a/b, and work and import from there. What does not fit is linked."""
    here = Path.cwd()
    trees = [Path(path) for path, place in places.items() if place is Place.PROJECT]
    source = file_of(target, here)
    _copy(deque(sorted(trees, key=lambda tree: not here.is_relative_to(tree))), here, places, root)
    for folder in {above for tree in trees for above in tree.parents}:  # So that .. leads on.
        for path in islice(_entries(folder), _MOST_NEIGHBOURS):
            _link(path, root)
    if source and not is_file(target.rpartition(":")[0]):
        # An editable install may be found through a hook, with no entry in sys.path.
        package = source.parent if source.name == "__init__.py" else source
        if place_of(str(package), places) is Place.PROJECT:
            sys.path.append(str(package.parent))
    sys.path[:] = [str(in_copy(Path(entry), places, root)) for entry in sys.path]
    os.chdir(in_copy(here, places, root))


def in_copy(path: Path, places: Places, root: str) -> Path:
    real = os.path.realpath(path)
    return Path(root + real) if place_of(real, places) is Place.PROJECT else path


def _copy(waiting: deque[Path], here: Path, places: Places, root: str) -> None:
    """Nearest first, and in each folder the smallest files first."""
    bytes_left, entries_left, seen = MOST_BYTES, MOST_ENTRIES, set[Path]()
    waiting.appendleft(here)
    while waiting:
        folder = waiting.popleft()
        if entries_left <= 0 or folder.resolve() in seen:
            _link(folder, root)
            continue
        seen.add(folder.resolve())
        Path(f"{root}{folder}").mkdir(parents=True, exist_ok=True)
        for length, path in sorted((_length(path), path) for path in _entries(folder)):
            is_wanted = place_of(str(path), places) is Place.PROJECT and os.access(path, os.R_OK)
            if is_wanted and path.is_dir() and path.name != ".git":
                waiting.append(path)
            elif is_wanted and path.is_file() and length <= bytes_left and entries_left > 0:
                shutil.copy2(path, f"{root}{path}")
                bytes_left -= length
            else:
                _link(path, root)
            entries_left -= 1


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _length(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _link(path: Path, root: str) -> None:
    link = Path(f"{root}{path}")
    if not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
