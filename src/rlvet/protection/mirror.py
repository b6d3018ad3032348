"""Decides which file a path really means: the user's own, or a private copy.

A path is *original* until something changes it, and is then *copied*: it and all below it are
whatever the mirror holds, or lacks. A folder that holds a changed entry is listed from the mirror,
where an empty *placeholder* stands for each original entry. Nothing ever reads a placeholder.
"""

import os
import shlex
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from rlvet.protection.copying import TooLarge, copy_entry, copy_within_limits
from rlvet.protection.notices import Copying, FirstWrite, KeptInMirror, Notice, Refused
from rlvet.protection.places import Place, Places, linked_from, place_of
from rlvet.protection.scratch import Scratch

_MOST_LINKS = 40  # As in Linux.
_MOST_NOTICES = 20
_BYTECODE = "__pycache__"  # Python's cache, and Numba's.


class Access(Enum):
    """What a system call does with a path."""

    LOOK = auto()
    ENTER = auto()  # Makes it the working directory.
    READ = auto()  # Opens it, and so may list it.
    EDIT = auto()  # Changes it, and keeps its content.
    OVERWRITE = auto()
    LINK = auto()  # Gives it a second name, through which it may change.
    CREATE = auto()  # Fails if it exists.
    REMOVE = auto()
    REPLACE = auto()  # Something is renamed to it.
    MOVE = auto()


READS = (Access.LOOK, Access.ENTER, Access.READ)


@dataclass(slots=True)
class _Found:
    """Where a path leads."""

    path: str  # As the code under test sees it, with no link in it.
    is_copied: bool = False
    rest: str = ""  # What could not be followed, so that the call will fail.
    met_mirror: bool = False  # The kernel would not get there by itself.
    met_project_link: bool = False


class Mirror:
    def __init__(self, scratch: Scratch, places: Places, tell: Callable[[Notice], None]) -> None:
        self.root, self._scratch = str(scratch.mirror), scratch
        self._private = os.path.dirname(self.root) + "/"
        self._places, self._tell = places, tell
        self._projects = [path for path, place in places.items() if place is Place.PROJECT]
        self._allowed = [path for path, place in places.items() if place is Place.ALLOWED]
        self._entries: dict[str, int | None] = {}  # A placeholder's inode, or None if copied.
        self._changed_folders: dict[str, int | None] = {}  # The original's time when last listed.
        self._told: set[str] = set()
        self.newly_copied: list[str] = []  # Files to be written in place. The guard takes them.
        os.mkdir(self.root)
        os.symlink("loop", self._private + "loop")

    @property
    def is_empty(self) -> bool:
        return not self._changed_folders

    def holds(self, path: str) -> bool:
        return path.startswith(f"{self.root}/")

    def locate(
        self, path: str, access: Access, thread: int, *, follow: bool, always: bool = False
    ) -> str | None:
        """Return the path to give the kernel in place of an absolute one, or None to keep it.

        With `always`, a write goes to the mirror wherever it is. Raises Refused.
        """
        slash = "/" if path.endswith("/") else ""
        follow = follow or (bool(slash) and access in (*READS, Access.EDIT))
        found = self._walk(path, thread, follow=follow)
        if found is None:
            return None
        is_git_link = access is Access.LINK and not found.is_copied and program_of(thread) == "git"
        if is_git_link and self._is_protected(found, access):
            # Git would stop on seeing a copy's inode, but copies by itself when a link fails.
            return f"{self._private}loop/x"
        try:
            in_mirror = found.is_copied or (not found.rest and self._prepare(found, access, always))
        except TooLarge as error:
            raise refusal(found.path, f"it holds {error}, which is too much to copy") from None
        except OSError as error:
            raise refusal(found.path, f"it could not be copied ({error.strerror})") from None
        if not (in_mirror or found.met_mirror):
            return None
        return ((self.root if in_mirror else "") + found.path + (found.rest or slash)) or "/"

    def check_open_file(self, path: str) -> None:
        """Raise Refused unless the mode or times of the file opened at this path may change."""
        is_named = path.startswith("/") and os.path.lexists(path)
        if is_named and self._is_protected(_Found(path), Access.EDIT):
            raise refusal(path, "its mode or times were to be changed while open for reading")

    def _walk(self, path: str, thread: int, *, follow: bool) -> _Found | None:
        """Follow a path as the kernel would. Return None if it ends at a pipe or the like."""
        found, links = _Found(""), 0
        names = self._names_in(path, found)
        trail: list[tuple[str, bool]] = []  # The folders above, and whether each is copied.
        while names:
            name = names.pop()
            if name in (".", ".."):
                if name == ".." and trail:
                    found.path, found.is_copied = trail.pop()
                continue
            if found.path == "/proc" and name in ("self", "thread-self"):
                name = str(thread)
            trail.append((found.path, found.is_copied))
            found.path += f"/{name}"
            found.is_copied = found.is_copied or self._is_copied(found.path)
            found.met_mirror |= found.is_copied
            actual = self.root + found.path if found.is_copied else found.path
            mode = _mode(actual)
            if stat.S_ISLNK(mode) and (names or follow):
                if (links := links + 1) > _MOST_LINKS:
                    return _Found(self._private + "loop", rest="/x", met_mirror=True)
                try:
                    target = os.readlink(actual)
                except OSError:  # Another user's process.
                    return None
                if found.path.startswith("/proc/") and _is_nameless(target):
                    return None
                found.met_project_link |= place_of(found.path, self._places) is Place.PROJECT
                found.path, found.is_copied = trail.pop()
                if target.startswith("/"):
                    found.path, found.is_copied, trail = "", False, []
                names += self._names_in(target, found)
            elif names and not stat.S_ISDIR(mode):
                found.rest = "/" + "/".join(reversed(names))
                break
        return found

    def _names_in(self, path: str, found: _Found) -> list[str]:
        """Return its names, last first. A folder that was opened in the mirror is named there."""
        if self.holds(f"{path}/"):
            path, found.met_mirror = path.removeprefix(self.root), True
        return [name for name in reversed(path.split("/")) if name]

    def _is_copied(self, path: str) -> bool:
        if path not in self._entries:
            return False
        inode = self._entries[path]
        if inode is not None and inode != _inode(self.root + path):  # Removed or replaced.
            inode = self._entries[path] = None
        return inode is None

    def _prepare(self, found: _Found, access: Access, always: bool) -> bool:
        """Make the mirror ready for a call on an original path. Return whether it has a part."""
        path = found.path
        if access in READS:
            is_changed = access is not Access.ENTER and path in self._changed_folders
            if is_changed and access is Access.READ:
                self._add_placeholders(path)
            return is_changed
        mode = _mode(path)
        will_fail = access is Access.CREATE and mode
        is_special = mode and not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode))
        if will_fail or (is_special and access in (Access.EDIT, Access.OVERWRITE)):
            return False
        if path.startswith(self._private) or not (always or self._is_protected(found, access)):
            return False
        if self.is_empty:
            self._tell(FirstWrite(path))
        self._report_if_outside(found)
        self._mark_changed(path.rpartition("/")[0])
        if not mode:
            self._entries[path] = None
        elif access in (Access.REMOVE, Access.REPLACE):  # Either may fail, and change nothing.
            self._add_placeholder(path)
            if stat.S_ISDIR(mode):
                self._add_placeholders(path)
        elif stat.S_ISDIR(mode) and access is not Access.MOVE:
            self._mark_changed(path)
        else:
            self._copy(path, access)
        return True

    def _copy(self, path: str, access: Access) -> None:
        if access is Access.OVERWRITE:
            copy_entry(path, self.root + path, with_content=False)
        else:
            copy_within_limits(self._originals_from(path), self.root, self._tell)
        self._entries[path] = None
        if access is not Access.MOVE:
            self.newly_copied.append(path)

    def _is_protected(self, found: _Found, access: Access) -> bool:
        place, (folder, name) = place_of(found.path, self._places), os.path.split(found.path)
        takes_away = access in (Access.REMOVE, Access.REPLACE, Access.MOVE)
        if folder.endswith(f"/{_BYTECODE}") or (name == _BYTECODE and not takes_away):
            return False
        if takes_away and any(other.startswith(f"{found.path}/") for other in self._projects):
            return True
        leads_to_allowed = any(other.startswith(f"{found.path}/") for other in self._allowed)
        if place is Place.ALLOWED or (access is Access.CREATE and leads_to_allowed):
            return False
        if place is Place.PROJECT or self._is_linked(found):
            return True
        return place is Place.OUTSIDE and self._has_tools

    def _is_linked(self, found: _Found) -> bool:
        """Code often resolves a link in the project first, and then writes to where it led."""
        return found.met_project_link or place_of(found.path, self._linked) is Place.PROJECT

    @cached_property
    def _linked(self) -> Places:
        self._tell(Copying(is_done=False))
        linked = dict.fromkeys(linked_from(self._places), Place.PROJECT)
        self._tell(Copying(is_done=True))
        return self._places | linked

    @property
    def _has_tools(self) -> bool:
        return self._scratch.tools_flag.exists()

    def _report_if_outside(self, found: _Found) -> None:
        is_outside = place_of(found.path, self._places) is Place.OUTSIDE
        is_news = found.path not in self._told and len(self._told) < _MOST_NOTICES
        if is_outside and is_news and self._has_tools and not self._is_linked(found):
            self._told.add(found.path)
            self._tell(KeptInMirror(found.path))

    def _mark_changed(self, folder: str) -> None:
        if folder not in self._changed_folders:
            self._add_placeholder(folder)
            self._changed_folders[folder] = None

    def _add_placeholder(self, path: str) -> None:
        if path and path not in self._entries:
            self._add_placeholder(path.rpartition("/")[0])
            copy_entry(path, self.root + path, with_content=False)
            self._entries[path] = _inode(self.root + path)

    def _add_placeholders(self, folder: str) -> None:
        changed_at = os.stat(folder or "/").st_mtime_ns
        if self._changed_folders.get(folder) != changed_at:
            for name in os.listdir(folder or "/"):
                with suppress(FileNotFoundError):  # Other programs are at work there too.
                    self._add_placeholder(f"{folder}/{name}")
            self._changed_folders[folder] = changed_at

    def _originals_from(self, path: str) -> Iterator[str]:
        if not self._is_copied(path):
            yield path
            for name in os.listdir(path) if stat.S_ISDIR(_mode(path)) else ():
                yield from self._originals_from(f"{path}/{name}")


def refusal(path: str, reason: str) -> Refused:
    return Refused(
        f"rlvet refused a write to {path}, as {reason}. That is no fault of the code under test.\n"
        f"To let it change the real one, add --allow-write {shlex.quote(path)}"
    )


def program_of(thread: int) -> str:
    with open(f"/proc/{thread}/comm", errors="replace") as name:
        return name.read().strip()


def _mode(path: str) -> int:
    """Return 0 if there is nothing there."""
    try:
        return os.lstat(path or "/").st_mode
    except OSError:
        return 0


def _inode(path: str) -> int | None:
    try:
        return os.lstat(path).st_ino
    except OSError:
        return None


def _is_nameless(target: str) -> bool:
    """Whether a link in /proc leads to a pipe, a socket or a deleted file."""
    return target.endswith(" (deleted)") or (":" in target and not target.startswith("/"))
