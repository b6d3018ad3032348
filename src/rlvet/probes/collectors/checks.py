"""The checks' names and manuals, and the form of what they find."""

from typing import Any

from rlvet.core.manual import Manual
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation

FAMILY = "collector"

DROPPED = "dropped-sample"
REPEATED = "repeated-sample"
SHIFTED = "shifted-sample"
MIXED_EPISODES = "mixed-episodes"
MIXED_ENVIRONMENTS = "mixed-environments"
MIXED_AGENTS = "mixed-agents"
ALTERED = "altered-sample"

_DOCSTRINGS = {
    DROPPED: """Finds steps that were taken and never stored.

Only a gap between two stored steps of one environment counts. Steps before the first or after the
last do not, nor does the rest of an episode that the collector abandoned. An episode, environment
or agent with no sample at all is a warning, and so is leaving out only the steps at time limits.

Why it hurts training: returns are summed over the gap, and a step that is always lost, such as an
episode's last, takes its reward with it.

How to fix: store every step, above all at the end of an episode and at the end of a batch.
""",
    REPEATED: """Finds steps that were stored more than once.

Batches that overlap, like a sliding window, are a warning.

Why it hurts training: the step's reward counts twice in a return, and its gradient twice in a loss.

How to fix: advance the write position once a step, empty the buffer between batches, and copy
arrays that are reused. Mark rows that are only there as context with `valid`.
""",
    SHIFTED: """Finds values stored with an earlier or later step than their own.

Why it hurts training: an action is credited with another action's outcome. Training still runs,
and learns slowly or learns the wrong thing.

How to fix: store the observation from before `step` with that call's action, reward and flags,
and only then replace the observation.
""",
    MIXED_EPISODES: """Finds samples that join two episodes, and episode boundaries that are lost.

Why it hurts training: value flows from the start of one episode into the end of the one before,
which no action can affect.

How to fix: mark every episode's end. Take a last step's next observation from before the reset:
vector environments keep it in `info["final_obs"]` or `info["terminal_observation"]`.
""",
    MIXED_ENVIRONMENTS: """Finds samples and sequences that join data from two environments.

Why it hurts training: rewards and values are credited to actions that were taken elsewhere. The
fault vanishes with one environment, which is how most code is debugged.

How to fix: look for a reshape where a transpose was meant, an index that differs between two
arrays, and a broadcast from one environment to all.
""",
    MIXED_AGENTS: """Finds samples and sequences that join data from two agents.

Why it hurts training: an agent learns from another's observations, actions or rewards.

How to fix: look values up by agent id, never by position, since positions change when an agent
leaves.
""",
    ALTERED: """Finds stored values that match no step, and wrong flags that nothing explains.

What may be intended is a warning: rescaled rewards or continuous actions, n-step returns, and a
time limit stored as a termination.

Why it hurts training: the trainer learns from something that did not happen.

How to fix: check the buffer's dtypes, and store the action that was really sent to `step`.
""",
}
MANUALS = {name: Manual(name, FAMILY, text) for name, text in _DOCSTRINGS.items()}

Found = dict[str, Violation]  # By check.


def violation(
    message: str, severity: Severity = Severity.ERROR, fix: str | None = None, **details: Any
) -> Violation:
    return Violation(message, Reproducer((), details), severity=severity, fix=fix)
