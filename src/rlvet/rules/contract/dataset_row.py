"""Finds a row of the dataset on which training would stop.

It calls reset() on every row that --time allows, in an order that is spread over the whole dataset
from the start. For TRL it also checks each row's prompt, and what reset() returns. If any rows are
left, it is inconclusive.

Why it hurts training: the run stops when it reaches that row, which may be hours in.

How to fix: mend or drop the row, or make reset() handle it.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic

from rlvet.adapters.tools.conversation import prompt_problem
from rlvet.adapters.tools.trl_env import TrlAdapter
from rlvet.core.budget import OutOfBudget
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.core.reproducer import Reproducer, Script
from rlvet.core.rows import Rows
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.rollout.context import RuleContext
from rlvet.rules.rule import (
    NotApplicable,
    Passed,
    Stage,
    Undecided,
    experiment,
)
from rlvet.rules.trl_only import opening_problem

_SHARE_OF_TIME = 0.8  # The rest is for the search for hacks, and for proving what is found.
_GOLDEN = (math.sqrt(5) - 1) / 2


def observe(context: RuleContext, reproducer: Reproducer) -> Violation | None:
    seed = reproducer.episodes[-1].seed or 0
    fault = context.session.reset(seed).fault
    if fault:
        return Violation(fault.message, Reproducer((Script(seed),)), 0, frames=fault.frames)
    adapter = context.adapter
    if not isinstance(adapter, TrlAdapter):
        return None
    message = opening_problem(adapter)
    if "prompt" in adapter.columns and (problem := prompt_problem(adapter.columns["prompt"])):
        message = f"The prompt {problem}."
    return Violation(message, Reproducer((Script(seed),)), 0) if message else None


@experiment(
    "dataset-row",
    Severity.ERROR,
    kinds=ONLY_TOOLS,
    recheck=observe,
    steps=0,
    enough=0,
    stage=Stage.TRAINING,  # After the quick rules, as it may need all the time that there is.
    watched=False,
    after=("reset-columns", "prompt-format"),
)
def check(context: RuleContext) -> Violation | Passed:
    rows, done = context.target.tools.rows, 0
    if not rows:
        raise NotApplicable("There is no --dataset.")
    until = monotonic() + _SHARE_OF_TIME * context.budget.seconds_left
    with suppress(OutOfBudget):
        for index in spread_order(len(rows)):
            if violation := observe(context, Reproducer((Script(index),))):
                return violation
            done += 1
            if monotonic() > until:
                break
    context.budget.timed_out = done < len(rows)
    if done == rows.total:
        return Passed(f"reset() took {'the one row' if done == 1 else f'all {done:,} rows'}.")
    raise Undecided(_shortfall(rows, done))


def spread_order(number: int) -> Iterator[int]:
    """Yield each index once, from the last, so that those yielded so far are evenly spread."""
    stride = round(number * _GOLDEN)
    while math.gcd(stride, number) != 1:
        stride += 1
    return ((place * stride - 1) % number for place in range(number))


def _shortfall(rows: Rows, done: int) -> str:
    if rows.total is None:
        took = f"{done:,} of the first {count(len(rows), 'row')}"
        return f"reset() took {took}. The rest were left, as the dataset has no length."
    why = "A longer --time would reach more." if done < len(rows) else "rlvet holds no more."
    return (
        f"reset() took {done:,} of {count(rows.total, 'row')}, spread over the dataset, and "
        f"{rows.total - done:,} were left. {why}"
    )
