"""Calls reward functions as TRL's GRPOTrainer does: by keyword, on a batch."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from rlvet.adapters.text.base import (
    Terms,
    TextAdapter,
    UnusableScore,
    finite,
    name_of,
    required_rows,
    weights_for,
)
from rlvet.adapters.tools.awaiting import waiting
from rlvet.adapters.tools.conversation import HELD_BACK, text_ids, trainer_arguments
from rlvet.adapters.tools.rewards import as_number
from rlvet.core.errors import UsageError, suggest
from rlvet.core.rows import Row
from rlvet.core.signatures import required_names, signature_or_any
from rlvet.core.target import Target
from rlvet.core.text import Convention
from rlvet.core.wording import count, listing, show, type_name

_ALWAYS_PASSED = ("prompts", "completions", "completion_ids", *trainer_arguments())


class TrlRewardAdapter(TextAdapter):
    convention = Convention("TRL's reward functions", takes_batches=True)

    def __init__(self, functions: Sequence[Callable[..., Any]], target: Target) -> None:
        self.rows = required_rows(target)
        self.weights = weights_for(list(map(name_of, functions)), target)
        self._functions = dict(zip(self.weights, map(waiting, functions), strict=True))
        self._columns = [name for name in self.rows.columns if name not in HELD_BACK]
        self._kwargs = target.kwargs
        self._shared, self._called = dict[str, Any](), set[str]()
        dataset = target.tools.dataset or "The dataset"
        has = f"It has {listing(map(repr, self.rows.columns))}."
        if "prompt" not in self.rows.columns:
            raise UsageError(
                f"{dataset} has no column 'prompt', which TRL needs. {has} If your training "
                "script adds it, name the finished rows as --dataset FILE.py:NAME."
            )
        passed = {*_ALWAYS_PASSED, *self._columns, *self._kwargs}
        for name, function in zip(self.weights, functions, strict=True):
            for needed in required_names(signature_or_any(function).parameters.values()):
                if needed not in passed:
                    raise UsageError(
                        f"{name}() needs the column {needed!r}, which TRL would not pass it from "
                        f"{dataset}. {has}{suggest(needed, self._columns)}"
                    )

    def arguments(self, rows: list[Row], texts: list[str]) -> dict[str, Any]:
        is_chat = isinstance(rows[0]["prompt"], list)  # TRL also goes by the first.
        return {
            **{name: [row[name] for row in rows] for name in self._columns},
            "prompts": [row["prompt"] for row in rows],
            "completions": [[{"role": "assistant", "content": t}] if is_chat else t for t in texts],
            "completion_ids": list(map(text_ids, texts)),
            **trainer_arguments(),
            **self._kwargs,
        }

    def start_batch(self) -> None:
        self._shared, self._called = {}, set()

    def call(self, function: str, rows: list[Row], texts: list[str]) -> list[Terms]:
        if function in self._called:  # Again, on a part of the batch.
            arguments = self.arguments(rows, texts)
        else:  # TRL gives each function the same lists, so one can spoil them for the next.
            arguments = self._shared = self._shared or self.arguments(rows, texts)
        self._called.add(function)
        result = self._functions[function](**arguments)
        try:
            each = iter(result)
        except TypeError:
            raise UnusableScore(f"returned {type_name(result)}, not a list", "no list") from None
        if len(values := list(each)) != len(texts):
            wanted = count(len(texts), "completion")
            raise UnusableScore(f"returned {count(len(values), 'score')} for {wanted}", "count")
        weight = self.weights[function]
        return [{} if _is_no_score(v) else {function: weight * finite(v)} for v in values]


def _is_no_score(value: Any) -> bool:
    """TRL takes None and NaN to mean that the function is not for this row."""
    number = value if type(value) is float else as_number(value)
    if number is None:
        raise UnusableScore(f"returned {show(value)}, not a number", type(value).__name__)
    return math.isnan(number)
