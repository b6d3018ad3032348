"""Finds a trainer that raises, hangs, dies, or gives NaN, on one of the probes.

It is a warning if it happens only where every sample is alike, since real tasks seldom are. A
trainer that fails on the first problem whatever its spaces cannot be probed, and rlvet exits with
the reason.

Why it hurts training: the same thing can end or spoil a long run, hours after it began.

How to fix: follow the frames shown. For NaN, look for a division by a standard deviation of zero,
or a logarithm of zero. If the trainer is only slow between steps, raise --step-timeout.
"""

from rlvet.core.manual import Manual
from rlvet.probes.probe import FAMILY

MANUAL = Manual("trainer-failure", FAMILY, __doc__)
