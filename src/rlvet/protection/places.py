"""Says what each part of the file system is to an audit."""

import json
import os
import site
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, urlsplit

from rlvet.core.target import Target

_ROOT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_SYSTEM = ("/dev", "/proc", "/sys")
_CACHES = ("~/.cache", "~/.triton", "~/.nv")
_CACHE_VARIABLES = (
    "CUDA_CACHE_PATH",
    "HF_DATASETS_CACHE",
    "HF_HOME",
    "HF_HUB_CACHE",
    "JAX_COMPILATION_CACHE_DIR",
    "MPLCONFIGDIR",
    "NUMBA_CACHE_DIR",
    "PYTHONPYCACHEPREFIX",
    "TORCH_EXTENSIONS_DIR",
    "TORCH_HOME",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "XDG_CACHE_HOME",
)
_MOST_LISTED = 200_000
_OWN = Path(__file__).parents[1]


class Place(Enum):
    PROJECT = auto()  # Never changed.
    OUTSIDE = auto()  # Changed as it would be in training, except by tools.
    CACHE = auto()  # Changed by anything, unless a link in the project leads there.
    ALLOWED = auto()  # Changed by anything.


Places = dict[str, Place]  # By real path. The nearest folder above a path decides.


def place_of(path: str, places: Places) -> Place:
    while path not in places and path:
        path = path.rpartition("/")[0]
    return places.get(path or "/", Place.OUTSIDE)


def places_for(target: Target, own_folders: Iterable[str]) -> Places:
    """`own_folders` are those that rlvet made for the worker."""
    here = Path(target.directory)

    def real(paths: Iterable[str | Path]) -> list[str]:
        return [os.path.realpath(here / os.path.expanduser(path)) for path in paths]

    caches = (*_SYSTEM, *_CACHES, *filter(None, map(os.environ.get, _CACHE_VARIABLES)))
    places = dict.fromkeys(real(installed_folders()), Place.OUTSIDE)
    places |= dict.fromkeys(real(caches), Place.CACHE)
    for tree in sorted(real([here, *_source_trees(target)])):
        if place_of(tree, places) is not Place.PROJECT:
            places[tree] = Place.PROJECT
    allowed = (*target.permissions.allow_write, *own_folders)
    return places | dict.fromkeys(real(allowed), Place.ALLOWED)


def linked_from(places: Places) -> set[str]:
    """Return what the project's links lead to outside it. Those nearest its top are found first."""
    folders = deque(path for path, place in places.items() if place is Place.PROJECT)
    linked, seen, listed = set[str](), set(places), 0
    while folders and listed < _MOST_LISTED:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in islice(entries, _MOST_LISTED - listed):
                listed += 1
                path = os.path.realpath(entry) if entry.is_symlink() else entry.path
                if path in seen:
                    continue
                if entry.is_symlink():
                    if place_of(path, places) not in (Place.OUTSIDE, Place.CACHE):
                        continue
                    linked.add(path)
                if entry.is_dir():
                    seen.add(path)
                    folders.append(path)
    return linked


def installed_folders() -> list[str]:
    """Return the folders of Python, its packages and rlvet, which are no part of a project."""
    packages = (*site.getsitepackages(), site.getusersitepackages())
    return [sys.prefix, sys.base_prefix, *packages, str(_OWN)]


def is_installed(path: Path) -> bool:
    is_package = any(part in ("site-packages", "dist-packages") for part in path.parts)
    return is_package or any(map(path.is_relative_to, (Path(os.__file__).resolve().parent, _OWN)))


def root_of(folder: Path) -> Path:
    """Return the nearest folder at or above this one that is marked as a project's root."""
    for above in (folder, *folder.parents[:-1]):
        if above == Path.home():  # Some keep their settings in Git.
            break
        if any(os.path.lexists(above / mark) for mark in _ROOT_MARKS):
            return above
    return folder


def file_of(reference: str, here: Path) -> Path | None:
    """Return the file or the top package that a reference names, without importing anything."""
    source = reference.rpartition(":")[0]
    if not source or "://" in reference or "\0" in reference:
        return None
    if is_file(source):
        return Path(os.path.realpath(here / os.path.expanduser(source)))
    top = source.partition(".")[0]
    if not top.isidentifier():
        return None
    for local in (here / top / "__init__.py", here / f"{top}.py"):
        if os.path.isfile(local):
            return local.resolve()
    try:
        spec = find_spec(top)
    except ValueError:  # Such as __main__.
        return None
    if spec is None:
        return (here / top).resolve() if os.path.isdir(here / top) else None
    found = (
        spec.origin
        if spec.has_location
        else next(iter(spec.submodule_search_locations or ()), None)
    )
    return Path(found).resolve() if found else None


def is_file(source: str) -> bool:
    return source.lower().endswith(".py") or "/" in source


def _source_trees(target: Target) -> Iterator[Path]:
    """The target may import any code that is being worked on, so all of that is protected."""
    here, tools = Path(target.directory), target.tools
    references = [one.text for one in target.references]
    references += [tools.dataset] if tools.dataset else []
    files = filter(None, (file_of(reference, here) for reference in references))
    folders = [here, *(file.parent for file in files if not is_installed(file))]
    entries = (Path(entry).resolve() for entry in sys.path[1:])  # The first is the command's own.
    folders += [entry for entry in entries if entry.is_dir() and not is_installed(entry)]
    for folder in folders:
        while os.path.isfile(folder / "__init__.py") and folder.name:
            folder = folder.parent
        yield root_of(folder)
    yield from _editable_installs()


def _editable_installs() -> Iterator[Path]:
    for entry in filter(is_installed, map(Path, sys.path)):
        for record in entry.glob("*.dist-info/direct_url.json"):
            origin = json.loads(record.read_bytes())
            if origin.get("dir_info", {}).get("editable"):
                yield Path(unquote(urlsplit(origin["url"]).path))
