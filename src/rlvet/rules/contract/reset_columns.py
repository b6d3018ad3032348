"""Finds a reset() that does not accept the dataset's columns.

TRL passes every column of a row as a keyword, `prompt` included. With no --dataset it is a
warning, since an environment that makes its own tasks can be trained without one.

Why it hurts training: the first rollout raises TypeError.

How to fix: end the parameters of reset() with **kwargs.
"""

from rlvet.adapters.gymnasium_env import accepts
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.trial import Severity, Sighting
from rlvet.core.wording import count, listing
from rlvet.rollout.lab import Lab
from rlvet.rules.rule import (
    Passed,
    Stage,
    experiment,
)
from rlvet.rules.trl_only import trl_adapter


@experiment("reset-columns", Severity.ERROR, kinds=ONLY_TOOLS, steps=0, enough=0, stage=Stage.EARLY)
def check(lab: Lab) -> Sighting | Passed:
    adapter = trl_adapter(lab)
    # That one picks among several factories, and TRL then holds it back.
    if refused := [repr(name) for name in adapter.refused_columns if name != "environment"]:
        columns = f"column{'s' * (len(refused) > 1)} {listing(refused)}"
        return Sighting(f"reset() does not take the dataset's {columns}, which TRL passes to it.")
    if adapter.options.rows:
        return Passed(
            f"It takes all of the dataset's {count(len(adapter.options.rows[0]), 'column')}."
        )
    if not accepts(adapter.env.reset, "prompt"):
        message = "reset() takes no `prompt`, which TRL passes to it from any dataset that has one."
        return Sighting(message, severity=Severity.WARNING)
    return Passed("It takes `prompt`. Give --dataset to test the other columns.")
