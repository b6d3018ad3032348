"""What a worker's protection tells its supervisor."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unguarded:
    """The kernel cannot guard the files here."""

    reason: str


@dataclass(frozen=True)
class KeptInMirror:
    """A tool environment wrote outside the project, and only the mirror changed."""

    path: str


@dataclass(frozen=True)
class FirstWrite:
    """The mirror is now in use."""

    path: str


@dataclass(frozen=True)
class Copying:
    """The worker waits while a large file is copied or the project is listed, which is no hang."""

    is_done: bool


class Refused(Exception):
    """A write can be neither allowed nor mirrored. The message says why, and what to do."""


class HoldsFiles(BaseException):
    """Before it was known to have tools, the target opened files that a tool could write to.

    It is not an Exception, so that it passes the handlers of the target's own failures.
    """


Notice = Unguarded | KeptInMirror | FirstWrite | Copying | Exception
