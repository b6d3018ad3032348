"""What a worker is doing, in shared memory, so that it can be read after the worker has died.

The header says which call into the user's code is under way and counts the calls, which is the
heartbeat. The log after it holds the seeds and actions played on the current instance.
"""

import json
import mmap
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlvet.core.reproducer import Script
from rlvet.rollout.actions import ARRAY_SPACES, to_plain

SIZE = 64 * 2**20
_RESTART_AT = 4 * 2**20
_HEADER = 32
CALL, STEPS, OTHER_CALLS = range(3)
SLOW = 256  # Added to a call that may boot or compile something.
_RECORD = struct.Struct("<cq")  # A tag, then a number or the length of what follows.


class UserCall(IntEnum):
    """The user's code that is running."""

    NONE = 0
    IMPORT = 1
    BUILD = 2
    RESET = 3
    STEP = 4
    RENDER = 5
    COPY = 6
    CLOSE = 7
    USER_FUNCTION = 8
    OTHER_PROCESS = 9

    @property
    def label(self) -> str:
        return {
            UserCall.NONE: "code between calls",
            UserCall.IMPORT: "the import",
            UserCall.BUILD: "the constructor",
            UserCall.COPY: "copying the environment",
            UserCall.USER_FUNCTION: "the function given to rlvet",
            UserCall.OTHER_PROCESS: "a second process",
        }.get(self, f"{self.name.lower()}()")


class CrashLog:
    """One side of the shared memory: the worker writes and its supervisor reads."""

    def __init__(self, descriptor: int = -1) -> None:
        self._memory = mmap.mmap(descriptor, SIZE)
        self._memory.seek(_HEADER)
        self._layout = b""
        self.header = memoryview(self._memory)[:_HEADER].cast("q")

    @property
    def steps(self) -> int:
        return self.header[STEPS]

    def pulse(self) -> tuple[UserCall, bool, int]:
        """Return the call under way, whether it may be slow, and the heartbeat."""
        code = self.header[CALL]  # Read first, as the writer sets it last.
        return UserCall(code % SLOW), code >= SLOW, self.header[STEPS] + self.header[OTHER_CALLS]

    @contextmanager
    def calling(self, call: UserCall, *, slow: bool = False) -> Iterator[None]:
        outer = self.header[CALL]
        self.header[OTHER_CALLS] += 1
        self.header[CALL] = call + SLOW * slow
        try:
            yield
        finally:
            self.header[OTHER_CALLS] += 1
            self.header[CALL] = outer

    def start_instance(self, space: Space) -> Callable[[Any], object]:
        """Empty the log, and return the function that writes one action to it."""
        write, pack = self._memory.write, _RECORD.pack
        self._layout = b""
        if isinstance(space, ARRAY_SPACES):
            self._layout = _sized(b"L", json.dumps([str(space.dtype), space.shape]).encode())
        self._restart()
        if isinstance(space, spaces.Discrete):
            return lambda action: write(pack(b"I", action))
        if isinstance(space, ARRAY_SPACES):
            prefix = pack(b"A", int(np.prod(space.shape)) * np.dtype(space.dtype).itemsize)
            return lambda action: write(prefix + action.tobytes())
        return lambda action: write(
            _sized(b"J", json.dumps(to_plain(space, action), default=repr).encode())
        )

    def start_episode(self, seed: int | None) -> None:
        if self._memory.tell() > _RESTART_AT:
            self._restart()
        self._memory.write(_RECORD.pack(b"R", -1 if seed is None else seed))

    def scripts(self) -> list[Script]:
        """Read the log back."""
        episodes: list[tuple[int | None, list[Any]]] = []
        position, layout = _HEADER, ("", ())
        while position + _RECORD.size <= SIZE and self._memory[position]:
            tag, number = _RECORD.unpack_from(self._memory, position)
            position += _RECORD.size
            if tag == b"R":
                episodes.append((None if number < 0 else number, []))
            elif tag == b"I":
                episodes[-1][1].append(number)
            else:
                payload, position = self._memory[position : position + number], position + number
                if tag == b"L":
                    layout = json.loads(payload)
                elif tag == b"A":
                    action = np.frombuffer(payload, layout[0]).reshape(layout[1])
                    episodes[-1][1].append(action.tolist())
                else:
                    episodes[-1][1].append(json.loads(payload))
        return [Script(seed, tuple(actions)) for seed, actions in episodes]

    def _restart(self) -> None:
        used = self._memory.tell()
        self._memory[_HEADER:used] = bytes(used - _HEADER)
        self._memory.seek(_HEADER)
        self._memory.write(self._layout)


def _sized(tag: bytes, payload: bytes) -> bytes:
    return _RECORD.pack(tag, len(payload)) + payload
