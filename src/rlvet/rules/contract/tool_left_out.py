"""Says which tools were not called.

Tools run for real, so one whose name or parameters say that it runs commands or code is left out,
as is close(). If that leaves none, the audit is inconclusive.

Why it hurts training: a fault or a hack that needs these tools cannot have been found.

How to fix: where running them can do no harm, as in a container, add --allow-tool NAME.
"""

from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import (
    Passed,
    Stage,
    Undecided,
    experiment,
)


@experiment("tool-left-out", Severity.NOTE, kinds=ONLY_TOOLS, steps=0, enough=0, stage=Stage.EARLY)
def check(context: RuleContext) -> Violation | Passed:
    adapter = context.tool_adapter
    reasons = " ".join(f"{name}() was not called: {why}." for name, why in adapter.left_out.items())
    if adapter.left_out.keys() - {"close", *adapter.options.skip_tools}:
        reasons += " Tools run for real; --allow-tool NAME lets one run."
    if not adapter.action_space.tools:
        raise Undecided(f"No tool could be called. {reasons}")
    return Violation(reasons) if reasons else Passed("No tool was left out.")
