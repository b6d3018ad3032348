"""Traces a worker and all that it starts, and points their system calls at the mirror.

At first only writes stop a thread. Once the mirror holds something, reads must see it too, so each
thread is made to add a second filter. This guards against accidents, and is no security boundary.
Unlike an overlay mount, it needs no root and no namespace.
"""

import ctypes
import os
import signal
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

from rlvet.protection import ptrace
from rlvet.protection.injection import Injected, adding_filter, is_open, reopening
from rlvet.protection.mirror import Access, Mirror, program_of, refusal
from rlvet.protection.notices import Refused
from rlvet.protection.ptrace import SystemCall, TracedThread
from rlvet.protection.syscalls import AT_FDCWD, Machine, Operand, calls_of, filter_for_reads

NO_GUARD = "RLVET_NO_GUARD"  # An environment variable.
_AT_A_CALL = signal.SIGTRAP | 0x80
_UNIX_SOCKET, _LONGEST_ADDRESS = struct.pack("H", socket.AF_UNIX), 110


class Guard:
    def __init__(self, machine: Machine, mirror: Mirror, first: int) -> None:
        """Raises OSError if the thread `first` may not be traced."""
        self._machine, self._mirror, self._calls = machine, mirror, calls_of(machine)
        self._threads = {first}
        self._watches_reads = False
        self._to_inject: dict[int, Iterator[Injected]] = {}
        self._at_return: dict[int, Callable[[], None]] = {}  # What to do when a call has ended.
        TracedThread(first, machine).seize()

    def run(self) -> None:
        """Return when the last thread has ended. Raises Refused, and leaves that one stopped."""
        while True:
            try:
                number, status = os.waitpid(-1, ptrace.ALL_THREADS)
            except ChildProcessError:
                return
            if os.WIFSTOPPED(status):
                with suppress(ProcessLookupError):
                    self._serve(
                        TracedThread(number, self._machine), status >> 16, os.WSTOPSIG(status)
                    )
            else:
                self._forget(number)

    def _serve(self, thread: TracedThread, event: int, signal_number: int) -> None:
        number, passed_on = thread.number, 0
        if event == ptrace.FILTER:
            if number not in self._at_return:  # Otherwise the call is an injected one.
                self._redirect(thread)
        elif event in (ptrace.FORK, ptrace.VFORK, ptrace.CLONE):
            self._threads.add(child := thread.other_thread())
            if number in self._to_inject:  # So it may lack the filter, and a second does no harm.
                self._inject_soon(child, self._adding_filter(), number)
        elif event == ptrace.EXEC:  # The thread takes its process's number.
            may_lack_filter = (former := thread.other_thread()) in self._to_inject
            self._forget(former)
            self._forget(number)
            self._threads.add(number)
            if may_lack_filter:
                self._inject_soon(number, self._adding_filter(), number)
        elif event == ptrace.PAUSE:
            if signal_number != signal.SIGTRAP:  # By SIGSTOP or the like.
                thread.stay_paused()
                return
        elif signal_number != _AT_A_CALL:
            passed_on = signal_number
        elif number in self._at_return:
            self._at_return.pop(number)()
        elif number in self._to_inject and (call := thread.call()):
            self._inject(thread, call)
        thread.resume(
            passed_on, to_next_call=number in self._at_return or number in self._to_inject
        )

    def _forget(self, number: int) -> None:
        self._threads.discard(number)
        self._to_inject.pop(number, None)
        self._at_return.pop(number, None)

    def _adding_filter(self) -> Iterator[Injected]:
        return adding_filter(filter_for_reads(self._machine))

    def _inject_soon(self, number: int, calls: Iterator[Injected], stopped: int) -> None:
        self._to_inject[number] = chain(self._to_inject.get(number, ()), calls)
        if number != stopped:
            with suppress(ProcessLookupError):
                TracedThread(number, self._machine).interrupt()

    def _inject(self, thread: TracedThread, call: SystemCall) -> None:
        if (injected := next(self._to_inject[thread.number], None)) is None:
            del self._to_inject[thread.number]
            return
        again = thread.replace_call(call, injected.name, injected.arguments(thread.pusher(call)))

        def finish() -> None:
            injected.result = thread.result()
            thread.set_registers(again)

        self._at_return[thread.number] = finish

    def _redirect(self, thread: TracedThread) -> None:
        call = thread.call()
        assert call
        if call.architecture != self._machine.architecture:
            raise _untraceable(thread, "is a 32-bit program")
        if call.number == self._machine.number_of("getcwd"):
            self._at_return[thread.number] = partial(self._hide_mirror, thread, call)
            return
        operands = self._calls.get(call.number, ())  # Its own filter may stop it at others.
        try:
            paths = self._new_paths(thread, call, operands)
        except PermissionError:
            raise _untraceable(thread, "does not let its memory be read") from None
        if paths:
            self._swap(thread, call, paths)
        if not (self._watches_reads or self._mirror.is_empty):
            self._watches_reads = True
            for number in self._threads:
                self._inject_soon(number, self._adding_filter(), thread.number)
        while self._mirror.newly_copied:
            self._reopen(self._mirror.newly_copied.pop(), thread.number)

    def _reopen(self, path: str, writer: int) -> None:
        """Whoever already reads the file must see the change, so one thread of each reopens it."""
        served = set[str]()
        for number in (writer, *self._threads):
            if str(number) not in served:
                with suppress(OSError):
                    served.update(os.listdir(f"/proc/{number}/task"))
                if is_open(path, number):
                    calls = reopening(path, self._mirror.root + path, number)
                    self._inject_soon(number, calls, writer)

    def _new_paths(
        self, thread: TracedThread, call: SystemCall, operands: tuple[Operand, ...]
    ) -> dict[Operand, str]:
        paths: dict[Operand, str] = {}
        for operand in reversed(operands):
            access, follow = operand.use(call.arguments)
            # A real file that was renamed into the mirror would be lost with it.
            always = access is Access.MOVE and any(map(self._mirror.holds, paths.values()))
            path = self._path_of(thread, call, operand, access)
            if path and (
                new := self._mirror.locate(
                    path, access, thread.number, follow=follow, always=always
                )
            ):
                paths[operand] = new
        return paths

    def _path_of(
        self, thread: TracedThread, call: SystemCall, operand: Operand, access: Access
    ) -> str | None:
        """Return the absolute path that an operand names, if it names one."""
        text = b""
        if operand.is_socket:
            address = thread.read(call.arguments[1], min(call.arguments[2], _LONGEST_ADDRESS))
            text = address[2:] if address.startswith(_UNIX_SOCKET) else b""
        elif operand.path is not None:
            text = thread.read(call.arguments[operand.path])
        path = os.fsdecode(text.partition(b"\0")[0])
        if path.startswith("/"):
            return path
        folder = AT_FDCWD if operand.folder is None else call.arguments[operand.folder]
        is_cwd = ctypes.c_int(folder).value == AT_FDCWD
        link = f"/proc/{thread.number}/{'cwd' if is_cwd else f'fd/{ctypes.c_int(folder).value}'}"
        try:
            start = os.readlink(link)
        except FileNotFoundError:  # The call will fail.
            return None
        if not path and access is Access.EDIT and not is_cwd:
            self._mirror.check_open_file(start)
        return f"{start}/{path}" if path and start.startswith("/") else None

    def _swap(self, thread: TracedThread, call: SystemCall, paths: dict[Operand, str]) -> None:
        before, push = thread.registers(), thread.pusher(call)
        swapped, places = list(before), self._machine.arguments
        for operand, path in paths.items():
            assert operand.path is not None
            content = os.fsencode(path) + b"\0"
            if operand.is_socket:
                content = _UNIX_SOCKET + content
                swapped[places[operand.path + 1]] = len(content)
                if len(content) > _LONGEST_ADDRESS:
                    seen = path.removeprefix(self._mirror.root)
                    raise refusal(seen, "its path in the mirror is too long for a socket")
            swapped[places[operand.path]] = push(content)
        thread.set_registers(swapped)
        self._at_return[thread.number] = partial(self._restore, thread, before)

    def _restore(self, thread: TracedThread, before: list[int]) -> None:
        """Compilers count on a call's arguments being as they were, and so does its restart."""
        registers = thread.registers()
        for place in set(self._machine.arguments) - {self._machine.result}:
            registers[place] = before[place]
        thread.set_registers(registers)

    def _hide_mirror(self, thread: TracedThread, call: SystemCall) -> None:
        """A working directory that exists only in the mirror keeps the name that it was given."""
        registers, root = thread.registers(), os.fsencode(self._mirror.root)
        length = thread.result()
        if length > 0 and (path := thread.read(call.arguments[0], length)).startswith(root + b"/"):
            thread.write(call.arguments[0], path.removeprefix(root))
            registers[self._machine.result] -= len(root)
            thread.set_registers(registers)


def _untraceable(thread: TracedThread, reason: str) -> Refused:
    return Refused(
        f"rlvet cannot guard your files from {program_of(thread.number)}, which {reason}. That is "
        f"no fault of the code under test.\nTo work in a copy of the project, set {NO_GUARD}=1."
    )
