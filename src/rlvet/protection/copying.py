"""Copies a file or a folder into the mirror, within limits."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress

from rlvet.core.wording import count, size
from rlvet.protection.notices import Copying, Notice

MOST_BYTES, MOST_ENTRIES = 4 * 10**9, 100_000
_QUICK_BYTES, _QUICK_ENTRIES = 20 * 10**6, 200


class TooLarge(Exception):
    """The message completes "it holds ..."."""


def copy_within_limits(
    originals: Iterator[str], mirror: str, tell: Callable[[Notice], None]
) -> None:
    """Copy each path, a folder before what is in it, to the same path under `mirror`."""
    paths, used = list[str](), 0
    room = min(MOST_BYTES, shutil.disk_usage(mirror).free // 2)
    for path in originals:
        paths.append(path)
        status = os.lstat(path)
        used += min(status.st_size, 512 * status.st_blocks)
        if len(paths) > MOST_ENTRIES:
            raise TooLarge(f"more than {count(MOST_ENTRIES, 'file')}")
        if used > room:
            raise TooLarge(f"more than {size(room)}")
    is_slow = used > _QUICK_BYTES or len(paths) > _QUICK_ENTRIES
    if is_slow:
        tell(Copying(is_done=False))
    for path in paths:
        copy_entry(path, mirror + path, with_content=True)
    if is_slow:
        tell(Copying(is_done=True))


def copy_entry(original: str, copy: str, *, with_content: bool) -> None:
    """Make an entry of the same type and mode, unless there is one. A folder starts empty."""
    status = os.lstat(original)
    if stat.S_ISLNK(status.st_mode):
        with suppress(FileExistsError):
            os.symlink(os.readlink(original), copy)
    elif stat.S_ISDIR(status.st_mode):
        with suppress(FileExistsError):
            os.mkdir(copy, stat.S_IMODE(status.st_mode) | stat.S_IRWXU)
    else:
        with suppress(FileNotFoundError):
            os.unlink(copy)  # It may be read-only.
        with open(copy, "wb", buffering=0) as file:
            if with_content and stat.S_ISREG(status.st_mode):
                _copy_content(original, file.fileno(), status.st_size)
        os.chmod(copy, stat.S_IMODE(status.st_mode))
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))


def _copy_content(original: str, copy: int, length: int) -> None:
    """Holes stay holes, since an array on disk is often far larger than the space it takes."""
    os.ftruncate(copy, length)
    with open(original, "rb", buffering=0) as file:
        source, place = file.fileno(), 0
        while place < length:
            try:
                place = os.lseek(source, place, os.SEEK_DATA)
            except OSError:  # Only a hole is left.
                return
            end = os.lseek(source, place, os.SEEK_HOLE)
            os.lseek(copy, place, os.SEEK_SET)
            while place < end and (sent := os.sendfile(copy, source, place, end - place)):
                place += sent
            place = end
