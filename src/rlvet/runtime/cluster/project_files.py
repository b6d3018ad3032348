"""Packs the user's files for a node, which lays them out again under a folder of its own.

Ray's `working_dir` takes one folder, drops what git ignores, and must be set before joining.
"""

import json
import os
import re
import sys
from collections import deque
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from itertools import islice
from pathlib import Path

from rlvet.core.secrets import is_secret_file
from rlvet.core.target import ObjectRef, Target
from rlvet.protection.places import is_file

_MOST_BYTES, _MOST_ENTRIES = 100 * 10**6, 10_000
_NEVER = ("__pycache__", "node_modules", "site-packages")
_OWN = Path(__file__).parents[2]


@dataclass
class ProjectFiles:
    """Every path is absolute, as on the user's machine."""

    folders: list[Path] = field(default_factory=list)
    files: dict[Path, tuple[bytes, int]] = field(default_factory=dict)  # With each one's mode.
    left_behind: list[Path] = field(default_factory=list)
    import_path: list[Path] = field(default_factory=list)

    def unpack(self, root: str) -> list[str]:
        """Return the folders to import from."""
        for folder in (*self.folders, *(path.parent for path in self.files)):
            Path(f"{root}{folder}").mkdir(parents=True, exist_ok=True)
        for path, (content, mode) in self.files.items():
            Path(f"{root}{path}").write_bytes(content)
            Path(f"{root}{path}").chmod(mode)
        for path in self.left_behind:  # A file system that the nodes share may have it.
            if not (link := Path(f"{root}{path}")).exists():
                link.symlink_to(path)
        return [f"{root}{folder}" for folder in self.import_path]

    def add(self, path: Path) -> int:
        self.files[path] = path.read_bytes(), path.stat().st_mode
        return len(self.files[path][0])


def own_source() -> dict[str, bytes]:
    files = (path for path in _OWN.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(_OWN)): path.read_bytes() for path in files}


def pack(target: Target) -> ProjectFiles:
    """Take the files that the target names, and then their neighbours, nearest first."""
    here, project_files = Path(target.directory), ProjectFiles()
    named = [path for each in target.references if (path := _file_of(each, here))]
    folders = [folder for path in named if path.suffix == ".py" for folder in _homes(path)]
    in_use = any(here in path.parents for path in named) or not target.source.importable
    for path in named:
        project_files.add(path)
    _gather(project_files, deque([*folders, *[here] * in_use]))
    _leave_secrets(
        project_files,
        named,
        json.dumps([target.kwargs, target.reset_kwargs], default=str, skipkeys=True),
    )
    if here not in project_files.folders:
        project_files.folders.append(here)
        project_files.left_behind += islice(here.iterdir(), _MOST_ENTRIES)
    # A path with .. in it leads through folders that hold nothing of use.
    for each in target.references:
        steps = (here / Path(each.text).expanduser()).parents
        project_files.folders += [
            Path(os.path.normpath(one.parent)) for one in steps if one.name == ".."
        ]
    entries = (Path(entry).absolute() for entry in sys.path)
    project_files.import_path = [
        e for e in entries if e in project_files.folders and e != _OWN.parent
    ]
    return project_files


def _leave_secrets(project_files: ProjectFiles, named: list[Path], arguments: str) -> None:
    """A file whose name says that it holds a secret goes only if the code or an option names it."""
    suspects = [path for path in project_files.files if path not in named and is_secret_file(path)]
    sources = (
        project_files.files[p][0]
        for p in project_files.files
        if p.suffix == ".py" and p not in suspects
    )
    code = b"\n".join([arguments.encode(), *sources]).decode(errors="replace") if suspects else ""
    for path in suspects:
        stem = re.escape(path.stem)
        is_imported = path.suffix == ".py" and re.search(rf"\b(from|import)\b.*\b{stem}\b", code)
        if not (is_imported or path.name in code):
            del project_files.files[path]
            project_files.left_behind.append(path)


def _file_of(reference: ObjectRef, here: Path) -> Path | None:
    """Return the file that a reference names, unless that is part of an installed package."""
    source = reference.text.rpartition(":")[0]
    if source and not is_file(source):
        spec = PathFinder.find_spec(source.partition(".")[0], [str(here), *sys.path])
        if spec is None:
            return None
        home = Path(spec.origin or next(iter(spec.submodule_search_locations or ())))
        if home.is_dir():  # A package with no __init__.py.
            home = home.parent / f"{source.replace('.', '/')}.py"
        is_installed = (
            any(part.endswith("-packages") for part in home.parts) or _OWN in home.parents
        )
        return home if home.is_file() and not is_installed else None
    path = os.path.normpath(here / Path(source or reference.text).expanduser())
    return Path(path) if os.access(path, os.R_OK) and Path(path).is_file() else None


def _homes(file: Path) -> list[Path]:
    """Return its folder, and those above it up to the one that its package is imported from."""
    homes = [file.parent]
    while (homes[-1] / "__init__.py").is_file():
        homes.append(homes[-1].parent)
    return homes


def _gather(project_files: ProjectFiles, waiting: deque[Path]) -> None:
    bytes_left, entries_left, seen = _MOST_BYTES, _MOST_ENTRIES, set[Path]()
    while waiting:
        if (folder := waiting.popleft()) in seen:
            continue
        seen.add(folder)
        if entries_left <= 0 or (folder / "pyvenv.cfg").exists():
            project_files.left_behind.append(folder)
            continue
        project_files.folders.append(folder)
        for path in sorted(folder.iterdir(), key=lambda path: (path.suffix != ".py", path.name)):
            entries_left -= 1
            if path in project_files.files:
                continue
            # Hidden files hold histories and secrets.
            wanted = not path.name.startswith(".") and path.name not in _NEVER
            if not (wanted and os.access(path, os.R_OK)) or entries_left < 0:
                project_files.left_behind.append(path)
            elif path.is_dir() and os.access(path, os.X_OK):
                waiting.append(path)
            elif path.is_file() and path.stat().st_size <= bytes_left // 2:
                bytes_left -= project_files.add(path)
            else:
                project_files.left_behind.append(path)
