"""Finds an environment that takes more memory than `--memory` allows.

The default allows 2 GB beyond what the worker held once the environment had started. Pages of
mapped files do not count. It is a warning if it does not recur, unless `memory-growth`
finds a leak.

Why it hurts training: the system kills the run, or swaps until it crawls, and each parallel copy
adds its own share.

How to fix: release or bound whatever grows. If the environment needs this much, raise --memory.
"""

from collections.abc import Iterator

from rlvet.core.episode import FaultKind
from rlvet.core.kinds import ENVIRONMENTS
from rlvet.core.violation import Severity
from rlvet.rollout.batch import Batch, FaultyStep
from rlvet.rules.rule import episode_rule


@episode_rule("out-of-memory", Severity.ERROR, kinds=ENVIRONMENTS, fault=FaultKind.OUT_OF_MEMORY)
def check(batch: Batch) -> Iterator[FaultyStep]:
    return batch.failed_calls(FaultKind.OUT_OF_MEMORY)
