"""How much memory a process holds."""

import re
from pathlib import Path

import psutil

_MAPPED_FROM_FILES = re.compile(rb"^RssFile:\s+(\d+) kB", re.MULTILINE)
_RESIDENT = re.compile(rb"^VmRSS:\s+(\d+) kB", re.MULTILINE)


def held_by(process: psutil.Process) -> int:
    """Return its resident bytes, less the pages of mapped files, which the kernel drops at need.

    Raises psutil.Error if the process is gone.
    """
    try:
        status = Path(f"/proc/{process.pid}/status").read_bytes()
    except OSError:  # It has ended, or this is not Linux.
        return process.memory_info().rss
    resident, mapped = _RESIDENT.search(status), _MAPPED_FROM_FILES.search(status)
    return 1024 * (int(resident[1]) - (int(mapped[1]) if mapped else 0)) if resident else 0
