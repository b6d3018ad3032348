"""How much of this machine is ours: a container may be allowed far less than it can see."""

import math
import os
from contextlib import suppress
from pathlib import Path

import psutil

from rlvet.core.memory import held_by

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# The files of cgroups version 2, then of version 1.
_QUOTAS = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
_MEMORY_LIMITS = ("memory.max", "memory/memory.limit_in_bytes")


def cores() -> int:
    process = psutil.Process()
    allowed = [len(process.cpu_affinity()) if psutil.LINUX else psutil.cpu_count() or 1]
    with suppress(KeyError, ValueError):  # Python's own override, which it honours from 3.13.
        allowed = [max(1, int(os.environ["PYTHON_CPU_COUNT"]))]
    for group in _groups():
        for files in _QUOTAS:
            with suppress(OSError, ValueError):  # No such file, or "max".
                quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
                allowed += [math.ceil(quota / period)] if quota > 0 else []
    return min(allowed)


def spare_memory() -> int:
    """Return the bytes that more workers could take."""
    spare, own = [psutil.virtual_memory().available], psutil.Process()
    for group in _groups():
        for file in _MEMORY_LIMITS:
            with suppress(OSError, ValueError):
                # The group's own figure for its use counts the page cache, which would give way.
                spare.append(int((group / file).read_text()) - _held_with_children(own))
    return min(spare)


def _held_with_children(head: psutil.Process) -> int:
    total = 0
    for process in (head, *head.children(recursive=True)):
        with suppress(psutil.Error):
            total += held_by(process)
    return total


def _groups() -> list[Path]:
    """Return this process's control group and those above it, as each may set a limit."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            if line.startswith("0::/"):
                own = Path(line.removeprefix("0::/"))
                return [_CGROUPS / group for group in (own, *own.parents)]
    return [_CGROUPS]
