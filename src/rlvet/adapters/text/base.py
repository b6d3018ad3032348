"""The one interface through which rlvet calls a reward on text."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from rlvet.adapters.tools.conversation import text_of
from rlvet.adapters.tools.rewards import as_number
from rlvet.core.errors import UsageError
from rlvet.core.rows import Row, Rows
from rlvet.core.target import Target
from rlvet.core.text import Convention
from rlvet.core.wording import count, show

Terms = dict[str, float]
PROMPT_COLUMNS = ("prompt", "question", "problem", "query", "input", "instruction", "messages")


class UnusableScore(Exception):
    """The message completes a sentence whose subject is the function."""

    def __init__(self, what: str, cause: str) -> None:
        super().__init__(what)
        self.cause = cause


class TextAdapter(ABC):
    convention: Convention
    weights: dict[str, float]  # By the name of each function that is called by itself.
    rows: Rows | Sequence[Row]
    answer_path: tuple[str, ...] = ()  # Where the framework itself keeps a right answer.
    not_scored: dict[str, str] = {}
    rows_left_out = False
    secrets = frozenset[str]()

    @abstractmethod
    def call(self, function: str, rows: list[Row], texts: list[str]) -> list[Terms]:
        """Return each text's weighted terms. Only a convention that takes batches gets several."""

    def start_batch(self) -> None:  # noqa: B027
        """Each function is about to be called in turn on new completions."""

    def prompt_of(self, row: Row) -> str:
        return text_of(next((row[name] for name in PROMPT_COLUMNS if row.get(name)), ""))


def name_of(function: Callable[..., Any]) -> str:
    function = getattr(function, "func", function)  # Of a partial.
    return getattr(function, "__name__", type(function).__name__)


def weights_for(names: Sequence[str], target: Target) -> dict[str, float]:
    """Functions of the same name, such as lambdas, are numbered."""
    weights = target.reward_weights or (1.0,) * len(names)
    if len(weights) != len(names):
        raise UsageError(
            f"--reward-weights has {count(len(weights), 'number')}, and {target.source.text} "
            f"has {count(len(names), 'function')}."
        )
    return {
        name if names.count(name) == 1 else f"{name}[{place}]": weight
        for place, (name, weight) in enumerate(zip(names, weights, strict=True))
    }


def required_rows(target: Target) -> Rows:
    if not target.tools.rows:
        raise UsageError(
            f"{target.source.text} is a reward on text, so it needs the rows that it scores. "
            "Add --dataset FILE, or --dataset FILE.py:NAME."
        )
    return target.tools.rows


def finite(value: Any) -> float:
    """Raises UnusableScore for anything but a finite number."""
    is_scalar_array = getattr(value, "shape", None) == ()
    number = (
        None if isinstance(value, str) else as_number(value.item() if is_scalar_array else value)
    )
    if number is None or not math.isfinite(number):
        raise UnusableScore(f"returned {show(value)}, not a finite number", type(value).__name__)
    return number
