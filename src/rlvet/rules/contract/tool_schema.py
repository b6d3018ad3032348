"""Finds tools that TRL cannot describe to the model.

Each tool needs a docstring, and each of its arguments a type hint that has a JSON form and an
entry under `Args:`. Every public method but reset() and get_reward() is a tool.

Why it hurts training: the trainer is built without complaint, and raises at the first generation,
after the model has loaded.

How to fix: add what is missing, in Google's docstring style. If the method is not for the model,
start its name with an underscore.
"""

from rlvet.adapters.tools.signatures import schema_gaps
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, listing
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import (
    Passed,
    Stage,
    experiment,
)
from rlvet.rules.trl_only import trl_adapter


@experiment("tool-schema", Severity.ERROR, kinds=ONLY_TOOLS, steps=0, enough=0, stage=Stage.EARLY)
def check(context: RuleContext) -> Violation | Passed:
    adapter = trl_adapter(context)
    if gaps := list(schema_gaps(adapter.env)):
        return Violation(f"{listing(gaps)}.")
    return Passed(f"Each of {count(len(adapter.tools), 'tool')} has a whole schema.")
