"""Finds a reset() that TRL cannot call with a row's columns.

TRL passes every column of a row as a keyword, `prompt` included, and nothing else: not even a seed.
With no dataset it passes an empty `prompt`. Refusing that is only a warning where reset() needs
other columns, since the dataset that has them may have no prompts.

Why it hurts training: the first rollout raises TypeError.

How to fix: end the parameters of reset() with **kwargs, and give the dataset a column for each
parameter that has no default.
"""

import inspect

from rlvet.adapters.tools.trl_env import TrlAdapter
from rlvet.core.errors import suggest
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


@experiment("reset-columns", Severity.ERROR, kinds=ONLY_TOOLS, steps=0, enough=0, stage=Stage.EARLY)
def check(context: RuleContext) -> Violation | Passed:
    adapter = trl_adapter(context)
    if not inspect.isfunction(getattr(type(adapter.env), "reset", None)):
        message = "reset is no plain method of the class, and TRL looks for it only there."
        return Violation(message, fix="Define reset(self, **kwargs) in the class itself.")
    if adapter.options.rows:
        return _with_dataset(adapter)
    context.session.reset(0)  # Only a call shows what its **kwargs go on to.
    if "prompt" not in adapter.refused_columns:
        return Passed("It takes `prompt`. Give --dataset to test the other columns.")
    if {*adapter.given_columns, *adapter.missing_columns} - {"prompt"}:
        message = "reset() takes no `prompt`, which TRL passes to it from any dataset that has one."
        return Violation(message, severity=Severity.WARNING)
    return Violation("reset() takes no `prompt`, which TRL passes to it even with no dataset.")


def _with_dataset(adapter: TrlAdapter) -> Violation | Passed:
    given, problems = adapter.given_columns, []
    # That one picks among several factories, and TRL then holds it back.
    if refused := [name for name in adapter.refused_columns if name != "environment"]:
        problems.append(
            f"reset() does not take the dataset's {_columns(refused)}, which TRL passes to it."
        )
    if missing := adapter.missing_columns:
        problems.append(
            f"reset() needs the {_columns(missing)}, and TRL passes only the dataset's "
            f"{_columns(given)}.{suggest(missing[0], given)}"
        )
    if problems:
        return Violation(" ".join(problems))
    return Passed(f"It takes all of the dataset's {count(len(given), 'column')}.")


def _columns(names: list[str]) -> str:
    return f"{'column' if len(names) == 1 else 'columns'} {listing(map(repr, names), 20)}"
