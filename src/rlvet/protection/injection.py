"""System calls that the guard has a thread make, before the one that it was about to make."""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rlvet.protection.ptrace import Push, filter_arguments
from rlvet.protection.syscalls import AT_FDCWD

_MAP_FIXED = 0x10


@dataclass
class Injected:
    name: str
    arguments: Callable[[Push], tuple[int, ...]]
    result: int = -1


def adding_filter(program: bytes) -> Iterator[Injected]:
    yield Injected("seccomp", lambda push: filter_arguments(program, push))


def is_open(path: str, thread: int) -> bool:
    return bool(_descriptors(path, thread) or _mappings(path, thread))


def reopening(path: str, copy: str, thread: int) -> Iterator[Injected]:
    """Point the process's descriptors and shared mappings of a file at its copy."""
    name = os.fsencode(copy) + b"\0"
    for descriptor in (*_descriptors(path, thread), None):
        yield (opened := Injected("openat", lambda push: (AT_FDCWD, push(name), os.O_RDONLY)))
        if (new := opened.result) < 0:
            return
        if descriptor is None:
            for start, length, offset in _mappings(path, thread):
                flags = mmap.MAP_SHARED | _MAP_FIXED
                yield _plain("mmap", start, length, mmap.PROT_READ, flags, new, offset)
        else:
            with suppress(FileNotFoundError):  # Another thread has closed it.
                words = Path(f"/proc/{thread}/fdinfo/{descriptor}").read_text().split()
                yield _plain("lseek", new, int(words[1]), os.SEEK_SET)
                if descriptor in _descriptors(path, thread):
                    yield _plain("dup3", new, descriptor, int(words[3], 8) & os.O_CLOEXEC)
        yield _plain("close", new)


def _plain(name: str, *arguments: int) -> Injected:
    return Injected(name, lambda _: arguments)


def _descriptors(path: str, thread: int) -> list[int]:
    found = []
    with suppress(OSError):
        for name in os.listdir(f"/proc/{thread}/fd"):
            with suppress(OSError):
                if os.readlink(f"/proc/{thread}/fd/{name}") == path:
                    found.append(int(name))
    return found


def _mappings(path: str, thread: int) -> list[tuple[int, int, int]]:
    """Return the address, the length and the offset in the file of each shared one."""
    found = []
    with suppress(OSError):
        for line in os.fsdecode(Path(f"/proc/{thread}/maps").read_bytes()).splitlines():
            if line.endswith(f" {path}") and (words := line.split())[1] == "r--s":
                start, end = (int(address, 16) for address in words[0].split("-"))
                found.append((start, end - start, int(words[2], 16)))
    return found
