"""The Linux system calls that take a path, and the seccomp filters that stop a process at them."""

import os
import struct
from dataclasses import dataclass
from enum import Enum, auto

from rlvet.protection.mirror import READS, Access

AT_FDCWD = -100
_NO_FOLLOW, _DO_FOLLOW, _EMPTY_PATH, _EXCHANGE = 0x100, 0x400, 0x1000, 2
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NEWEST = 462  # A later call may take a path that the table lacks.
_UNREADABLE = (425, 437)  # io_uring_setup and openat2. Programs do without them on old kernels.


@dataclass(frozen=True)
class Machine:
    """Register places count 8-byte words in what ptrace calls NT_PRSTATUS."""

    column: int  # Of its numbers in the table.
    architecture: int  # AUDIT_ARCH_*.
    arguments: tuple[int, ...]
    result: int
    stack: int
    counter: int
    instruction_bytes: int  # Of the one that makes a system call.
    number: int | None  # None where the call's number is in a register set of its own.

    def number_of(self, name: str) -> int:
        number = (_PATHLESS.get(name) or _TABLE[name][:2])[self.column]
        assert number is not None
        return number


MACHINES = {
    "x86_64": Machine(0, 0xC000003E, (14, 13, 12, 7, 9, 8), 10, 19, 16, 2, 15),
    "aarch64": Machine(1, 0xC00000B7, (0, 1, 2, 3, 4, 5), 0, 31, 32, 4, None),
}


class Flags(Enum):
    """How to read a call's flags."""

    OPEN = auto()
    AT = auto()
    LINK = auto()
    RENAME = auto()


@dataclass(frozen=True)
class Operand:
    """A file that a call names. The numbers are places among the call's arguments."""

    access: Access
    path: int | None  # None if it is given as an open file.
    folder: int | None = None  # Where a relative path starts, if not in the working directory.
    follow: bool = False  # A link at its end.
    flags: tuple[Flags, int] | None = None
    is_socket: bool = False  # The path is in an address, whose length is the next argument.

    def use(self, arguments: tuple[int, ...]) -> tuple[Access, bool]:
        """Return what this call does with the file, and whether it follows a last link."""
        if self.flags is None:
            return self.access, self.follow
        kind, flags = self.flags[0], arguments[self.flags[1]]
        if kind is Flags.AT:
            return self.access, not flags & _NO_FOLLOW
        if kind is Flags.LINK:
            return self.access, bool(flags & _DO_FOLLOW)
        if kind is Flags.RENAME:
            return Access.MOVE if flags & _EXCHANGE else self.access, False
        if flags & os.O_CREAT and flags & os.O_EXCL:
            return Access.CREATE, False
        writing = Access.OVERWRITE if flags & os.O_TRUNC else Access.EDIT
        return writing if flags & _WRITING else Access.READ, not flags & os.O_NOFOLLOW


def _plain(access: Access, path: int = 0, *, follow: bool = False) -> Operand:
    return Operand(access, path, follow=follow)


def _at(access: Access, folder: int = 0, flags: tuple[Flags, int] | None = None) -> Operand:
    return Operand(access, folder + 1, folder, flags=flags)


_LOOK, _LOOK_AT_LINK = _plain(Access.LOOK, follow=True), _plain(Access.LOOK)
_EDIT, _EDIT_LINK = _plain(Access.EDIT, follow=True), _plain(Access.EDIT)
_EDIT_AT, _EDIT_OPEN = Operand(Access.EDIT, 1, 0, follow=True), Operand(Access.EDIT, None, 0)

# The number on x86-64, the number on 64-bit Arm, and the files that the call names.
_TABLE: dict[str, tuple[int, int | None, *tuple[Operand, ...]]] = {
    "open": (2, None, Operand(Access.EDIT, 0, flags=(Flags.OPEN, 1))),
    "openat": (257, 56, _at(Access.EDIT, flags=(Flags.OPEN, 2))),
    "creat": (85, None, _plain(Access.OVERWRITE, follow=True)),
    "truncate": (76, 45, _EDIT),
    "mkdir": (83, None, _plain(Access.CREATE)),
    "mkdirat": (258, 34, _at(Access.CREATE)),
    "mknod": (133, None, _plain(Access.CREATE)),
    "mknodat": (259, 33, _at(Access.CREATE)),
    "symlink": (88, None, _plain(Access.CREATE, 1)),
    "symlinkat": (266, 36, _at(Access.CREATE, 1)),
    "link": (86, None, _plain(Access.LINK), _plain(Access.CREATE, 1)),
    "linkat": (265, 37, _at(Access.LINK, flags=(Flags.LINK, 4)), _at(Access.CREATE, 2)),
    "unlink": (87, None, _plain(Access.REMOVE)),
    "rmdir": (84, None, _plain(Access.REMOVE)),
    "unlinkat": (263, 35, _at(Access.REMOVE)),
    "rename": (82, None, _plain(Access.MOVE), _plain(Access.REPLACE, 1)),
    "renameat": (264, 38, _at(Access.MOVE), _at(Access.REPLACE, 2)),
    "renameat2": (316, 276, _at(Access.MOVE), _at(Access.REPLACE, 2, (Flags.RENAME, 4))),
    "chmod": (90, None, _EDIT),
    "fchmod": (91, 52, _EDIT_OPEN),
    "fchmodat": (268, 53, _EDIT_AT),
    "fchmodat2": (452, 452, _at(Access.EDIT, flags=(Flags.AT, 3))),
    "chown": (92, None, _EDIT),
    "lchown": (94, None, _EDIT_LINK),
    "fchown": (93, 55, _EDIT_OPEN),
    "fchownat": (260, 54, _at(Access.EDIT, flags=(Flags.AT, 4))),
    "utime": (132, None, _EDIT),
    "utimes": (235, None, _EDIT),
    "futimesat": (261, None, _EDIT_AT),
    "utimensat": (280, 88, _at(Access.EDIT, flags=(Flags.AT, 3))),
    "setxattr": (188, 5, _EDIT),
    "lsetxattr": (189, 6, _EDIT_LINK),
    "fsetxattr": (190, 7, _EDIT_OPEN),
    "removexattr": (197, 14, _EDIT),
    "lremovexattr": (198, 15, _EDIT_LINK),
    "fremovexattr": (199, 16, _EDIT_OPEN),
    "bind": (49, 200, Operand(Access.CREATE, 1, is_socket=True)),
    "connect": (42, 203, Operand(Access.LOOK, 1, follow=True, is_socket=True)),
    "stat": (4, None, _LOOK),
    "lstat": (6, None, _LOOK_AT_LINK),
    "newfstatat": (262, 79, _at(Access.LOOK, flags=(Flags.AT, 3))),
    "statx": (332, 291, _at(Access.LOOK, flags=(Flags.AT, 2))),
    "statfs": (137, 43, _LOOK),
    "access": (21, None, _LOOK),
    "faccessat": (269, 48, Operand(Access.LOOK, 1, 0, follow=True)),
    "faccessat2": (439, 439, _at(Access.LOOK, flags=(Flags.AT, 3))),
    "readlink": (89, None, _LOOK_AT_LINK),
    "readlinkat": (267, 78, _at(Access.LOOK)),
    "getxattr": (191, 8, _LOOK),
    "lgetxattr": (192, 9, _LOOK_AT_LINK),
    "listxattr": (194, 11, _LOOK),
    "llistxattr": (195, 12, _LOOK_AT_LINK),
    "inotify_add_watch": (254, 27, _plain(Access.LOOK, 1, follow=True)),
    "chdir": (80, 49, _plain(Access.ENTER, follow=True)),
    "execve": (59, 221, _LOOK),
    "execveat": (322, 281, _at(Access.LOOK, flags=(Flags.AT, 4))),
}
_PATHLESS = {
    "close": (3, 57),
    "dup3": (292, 24),
    "getcwd": (79, 17),
    "lseek": (8, 62),
    "mmap": (9, 222),
    "seccomp": (317, 277),
}

# Instructions of classic BPF, and what a filter may answer.
_LOAD, _IF_EQUAL, _IF_GREATER, _IF_ANY_BIT, _ANSWER = 0x20, 0x15, 0x25, 0x45, 0x06
_ALLOW, _STOP, _NO_SUCH_CALL = 0x7FFF0000, 0x7FF00000, 0x50000 | 38
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # Offsets in struct seccomp_data.
_Instruction = tuple[int, int, int, int]  # Its code, how far to jump if so and if not, a value.


def calls_of(machine: Machine) -> dict[int, tuple[Operand, ...]]:
    numbered = ((row[1] if machine.column else row[0], row[2:]) for row in _TABLE.values())
    return {number: operands for number, operands in numbered if number is not None}


def filter_for_writes(machine: Machine) -> bytes:
    program: list[_Instruction] = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, machine.architecture),
        (_ANSWER, 0, 0, _STOP),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_GREATER, len(_UNREADABLE), 0, _NEWEST),
        (_IF_EQUAL, 1, 0, _UNREADABLE[0]),
        (_IF_EQUAL, 0, 1, _UNREADABLE[1]),
        (_ANSWER, 0, 0, _NO_SUCH_CALL),
    ]
    always = []
    for number, (first, *_) in calls_of(machine).items():
        if first.flags and first.flags[0] is Flags.OPEN:
            program += _by_flags(number, first.flags[1], _WRITING, _STOP, _ALLOW)
        elif first.access not in READS:
            always.append(number)
    return _assemble(program, always)


def filter_for_reads(machine: Machine) -> bytes:
    program: list[_Instruction] = [(_LOAD, 0, 0, _NUMBER)]
    always = [machine.number_of("getcwd")]
    for number, (first, *_) in calls_of(machine).items():
        if first.access in READS and first.flags:  # With an empty path, it is about an open file.
            program += _by_flags(number, first.flags[1], _EMPTY_PATH, _ALLOW, _STOP)
        elif first.access in READS or (first.flags and first.flags[0] is Flags.OPEN):
            always.append(number)
    return _assemble(program, always)


def _by_flags(number: int, place: int, bits: int, if_any: int, if_none: int) -> list[_Instruction]:
    return [
        (_IF_EQUAL, 0, 4, number),
        (_LOAD, 0, 0, _ARGUMENTS + 8 * place),
        (_IF_ANY_BIT, 0, 1, bits),
        (_ANSWER, 0, 0, if_any),
        (_ANSWER, 0, 0, if_none),
    ]


def _assemble(start: list[_Instruction], stopped: list[int]) -> bytes:
    tests = [(_IF_EQUAL, len(stopped) - place, 0, number) for place, number in enumerate(stopped)]
    program = (*start, *tests, (_ANSWER, 0, 0, _ALLOW), (_ANSWER, 0, 0, _STOP))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
