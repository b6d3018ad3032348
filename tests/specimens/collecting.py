"""Runs a collector in this process, which saves starting a worker for each case."""

import tempfile

from rlvet.probes.collectors.batches import read
from rlvet.probes.collectors.judge import add_bootstraps, judge
from rlvet.probes.collectors.log import StepLog
from rlvet.probes.collectors.stamped import MakeEnv


def judged(collect, seed=0, steps=384, **kwargs):
    with tempfile.TemporaryDirectory() as folder:
        rows = read(collect(MakeEnv(folder, seed, 5000), steps=steps, seed=seed, **kwargs))
        log = StepLog(folder)
    add_bootstraps(rows, log)
    return judge(rows, log)


def found(collect, **kwargs):
    """Return each finding as "severity check"."""
    findings = judged(collect, **kwargs).found
    return [f"{seen.severity} {check}" for check, seen in findings.items()]
