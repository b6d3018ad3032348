"""Notes observation entries that never changed, in any episode of blind play.

Why it hurts training: such an entry tells the policy nothing. If it was meant to vary, the policy
lacks what it should have carried.

How to fix: check that each is updated and copied into the observation. Padding, and entries that
change only late in the task, are harmless.
"""

import numpy as np

from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import figure, listing
from rlvet.rollout.context import RuleContext
from rlvet.rules.jobs.numeric_sample import SAMPLE, NumericSample
from rlvet.rules.rule import analysis


@analysis("constant-entries", Severity.NOTE, of=SAMPLE)
def check(context: RuleContext, sample: NumericSample) -> Violation | None:
    table, names = sample.observations(), sample.features.names
    still = np.flatnonzero(np.ptp(table, axis=0) == 0)
    if not still.size or len(table) < SAMPLE.enough:
        return None
    entries = listing((f"{names[entry]} (always {figure(table[0, entry])})" for entry in still), 3)
    return Violation(
        f"{still.size} of {len(names)} entries never changed in {len(table):,} observations: "
        f"{entries}."
    )
