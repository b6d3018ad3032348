"""A worker's private folder. Its supervisor makes and removes it."""

import json
import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

SCRATCH, LEFTOVERS = "RLVET_SCRATCH", "RLVET_LEFTOVERS"  # Environment variables.
_LONGEST_PATH = 35  # Ray puts a socket 68 characters below it, and macOS allows 103 in all.


@dataclass(frozen=True)
class Scratch:
    path: Path

    @classmethod
    def make(cls, resources: ExitStack) -> Self:
        folder = tempfile.TemporaryDirectory(prefix="rlvet-", ignore_cleanup_errors=True)
        path = Path(resources.enter_context(folder))
        # A worker's own worker gets no link, as the guard would take it for the target's write.
        if len(str(path)) > _LONGEST_PATH and SCRATCH not in os.environ:
            with suppress(OSError):
                (short := Path("/tmp", path.name)).symlink_to(path)
                resources.callback(short.unlink, missing_ok=True)
                path = short
        (scratch := cls(path)).temporary.mkdir()
        return scratch

    @classmethod
    def of_this_worker(cls) -> Self:
        return cls(Path(os.environ[SCRATCH]))

    @property
    def temporary(self) -> Path:
        """The worker's TMPDIR."""
        return self.path / "t"

    @property
    def mirror(self) -> Path:
        """/a/b is mirrored at this path followed by /a/b. Short, as a socket's path must be."""
        return self.path.resolve() / "m"

    @property
    def tools_flag(self) -> Path:
        """It exists once the target is known to have tools."""
        return self.path / "tools"

    def variables(self, *other_folders: str) -> dict[str, str]:
        """Return what a worker is told. Its reaper removes the others too, if it has to."""
        leftovers = json.dumps([str(self.path), *other_folders])
        return {SCRATCH: str(self.path), LEFTOVERS: leftovers, "TMPDIR": str(self.temporary)}


def remove_leftovers() -> None:
    """Clean up for a supervisor that was killed."""
    for path in map(Path, json.loads(os.environ[LEFTOVERS])):
        shutil.rmtree(path.resolve(), ignore_errors=True)
        with suppress(OSError):
            path.unlink()
