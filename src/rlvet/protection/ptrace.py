"""Reads and steers a stopped thread of another process, through Linux's ptrace."""

import ctypes
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rlvet.protection.syscalls import Machine

_CONTINUE, _TO_NEXT_CALL, _EVENT_MESSAGE = 7, 24, 0x4201
_GET_REGISTERS, _SET_REGISTERS, _SEIZE, _INTERRUPT, _LISTEN = range(0x4204, 0x4209)
_CALL_INFO, _AT_ENTRY, _AT_FILTER = 0x420E, 1, 3
_GENERAL_REGISTERS, _ARM_CALL_NUMBER = 1, 0x404
# Mark system-call stops; follow fork, vfork, clone and exec; stop at filters; die with the tracer.
_OPTIONS = 1 | 2 | 4 | 8 | 0x10 | 0x80 | 0x100000
_LET_TRACE, _NO_NEW_PRIVILEGES = 0x59616D61, 38
_ADD_FILTER, _KEEP_SPECULATION = 1, 4
_RED_ZONE = 128  # Bytes below the stack pointer that a function may be using.
_LONGEST_PATH = 4096
FORK, VFORK, CLONE, EXEC, FILTER, PAUSE = 1, 2, 3, 4, 7, 128  # Events.
ALL_THREADS = 0x40000000  # For waitpid.

Push = Callable[[bytes], int]  # Puts bytes in a thread's memory, and returns their address.

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: Any, *arguments: int) -> None:
    if function(*map(ctypes.c_long, arguments)) == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def let_trace(tracer: int) -> None:
    """Yama allows only an ancestor unless told. Where there is no Yama, this fails harmlessly."""
    _libc.prctl(*map(ctypes.c_long, (_LET_TRACE, tracer, 0, 0, 0)))


def add_filter(machine: Machine, program: bytes) -> None:
    """Filter the calling thread and all that it starts, for good. It needs no privilege."""
    buffers = []

    def push(content: bytes) -> int:
        buffers.append(ctypes.create_string_buffer(content))
        return ctypes.addressof(buffers[-1])

    _call(_libc.prctl, _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call(_libc.syscall, machine.number_of("seccomp"), *filter_arguments(program, push))


def filter_arguments(program: bytes, push: Push) -> tuple[int, ...]:
    return _ADD_FILTER, _KEEP_SPECULATION, push(struct.pack("HP", len(program) // 8, push(program)))


@dataclass(frozen=True, slots=True)
class SystemCall:
    architecture: int
    number: int
    arguments: tuple[int, ...]
    stack: int


class TracedThread:
    """Every method raises ProcessLookupError if the thread has been killed meanwhile."""

    def __init__(self, number: int, machine: Machine) -> None:
        self.number, self._machine = number, machine

    def seize(self) -> None:
        self._ask(_SEIZE, 0, _OPTIONS)

    def interrupt(self) -> None:
        self._ask(_INTERRUPT)

    def resume(self, signal: int = 0, *, to_next_call: bool = False) -> None:
        self._ask(_TO_NEXT_CALL if to_next_call else _CONTINUE, 0, signal)

    def stay_paused(self) -> None:
        self._ask(_LISTEN)

    def other_thread(self) -> int:
        """Return the thread that a fork made, or the number that this one had before an exec."""
        number = ctypes.c_ulong()
        self._ask(_EVENT_MESSAGE, 0, ctypes.addressof(number))
        return number.value

    def call(self) -> SystemCall | None:
        """Return the system call that is about to start, or None at the end of one."""
        info = ctypes.create_string_buffer(88)
        self._ask(_CALL_INFO, len(info), ctypes.addressof(info))
        stop, architecture, _, stack, number, *arguments = struct.unpack_from("BI9Q", info)
        is_start = stop in (_AT_ENTRY, _AT_FILTER)
        return SystemCall(architecture, number, tuple(arguments), stack) if is_start else None

    def registers(self) -> list[int]:
        words = (ctypes.c_uint64 * 64)()
        length = self._transfer(_GET_REGISTERS, _GENERAL_REGISTERS, words)
        return list(words[: length // 8])

    def set_registers(self, values: list[int]) -> None:
        self._transfer(_SET_REGISTERS, _GENERAL_REGISTERS, (ctypes.c_uint64 * len(values))(*values))

    def read(self, address: int, length: int = _LONGEST_PATH) -> bytes:
        """Return what can be read of it, which is nothing at a bad address."""
        memory = self._open_memory(os.O_RDONLY)
        try:
            return os.pread(memory, length, address)
        except (OSError, OverflowError):
            return b""
        finally:
            os.close(memory)

    def write(self, address: int, content: bytes) -> None:
        memory = self._open_memory(os.O_WRONLY)
        try:
            os.pwrite(memory, content, address)
        finally:
            os.close(memory)

    def result(self) -> int:
        """Return what the call that has just ended returns."""
        return ctypes.c_long(self.registers()[self._machine.result]).value

    def pusher(self, call: SystemCall) -> Push:
        """What is pushed goes to the unused part of the stack, and lasts for this call."""
        address = call.stack - _RED_ZONE

        def push(content: bytes) -> int:
            nonlocal address
            address = (address - len(content)) // 16 * 16
            self.write(address, content)
            return address

        return push

    def replace_call(self, call: SystemCall, name: str, arguments: tuple[int, ...]) -> list[int]:
        """Turn the call into another. Return the registers that repeat the first."""
        machine, again = self._machine, self.registers()
        instead, number = list(again), machine.number_of(name)
        for place, value in zip(machine.arguments, arguments, strict=False):
            instead[place] = value
        if machine.number is None:
            self._transfer(_SET_REGISTERS, _ARM_CALL_NUMBER, ctypes.c_int(number))
        else:
            instead[machine.number], again[machine.result] = number, call.number
        self.set_registers(instead)
        again[machine.counter] -= machine.instruction_bytes
        return again

    def _open_memory(self, flags: int) -> int:
        try:
            return os.open(f"/proc/{self.number}/mem", flags)
        except FileNotFoundError:
            raise ProcessLookupError from None

    def _transfer(self, request: int, register_set: int, buffer: Any) -> int:
        span = (ctypes.c_size_t * 2)(ctypes.addressof(buffer), ctypes.sizeof(buffer))
        self._ask(request, register_set, ctypes.addressof(span))
        return span[1]

    def _ask(self, request: int, address: int = 0, data: int = 0) -> None:
        _call(_libc.ptrace, request, self.number, address, data)
