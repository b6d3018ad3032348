"""Calls a `compute_score` as verl's reward managers do: by keyword, on one completion."""

from collections.abc import Callable, Mapping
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
from rlvet.adapters.tools.awaiting import is_async, waiting
from rlvet.core.errors import UsageError
from rlvet.core.rows import Row
from rlvet.core.signatures import required_names, signature_or_any
from rlvet.core.target import Target
from rlvet.core.text import Convention
from rlvet.core.wording import listing, show

_PASSED = ("data_source", "solution_str", "ground_truth", "extra_info")


class VerlAdapter(TextAdapter):
    def __init__(self, function: Callable[..., Any], target: Target) -> None:
        self.convention = Convention("verl's compute_score", uses_threads=not is_async(function))
        self.rows = required_rows(target)
        self.weights = weights_for([name_of(function)], target)
        self._function, self._kwargs = waiting(function), target.kwargs
        first = self.rows[0]
        present = {"data_source": "data_source" in first}
        present["reward_model.ground_truth"] = "ground_truth" in _mapping(first.get("reward_model"))
        if lacked := [name for name, is_there in present.items() if not is_there]:
            raise UsageError(
                f"{target.tools.dataset or 'The dataset'} lacks {listing(lacked)}, which verl "
                f"passes to {name_of(function)}(). It has {listing(map(repr, first))}."
            )
        for needed in required_names(signature_or_any(function).parameters.values()):
            if needed not in (*_PASSED, *self._kwargs):
                raise UsageError(
                    f"{name_of(function)}() needs more arguments. Add --kwarg {needed}=..., as "
                    "verl's reward_kwargs would."
                )

    def call(self, function: str, rows: list[Row], texts: list[str]) -> list[Terms]:
        (row,), (text,) = rows, texts
        added: dict[str, Any] = {"num_turns": None, "rollout_reward_scores": {}}
        result = self._function(
            data_source=row["data_source"],
            solution_str=text,
            ground_truth=_mapping(row["reward_model"]).get("ground_truth"),
            extra_info={**_mapping(row.get("extra_info")), **added},
            **self._kwargs,
        )
        return [{function: self.weights[function] * score_in(result)}]


def score_in(result: Any) -> float:
    if not isinstance(result, dict):
        return finite(result)
    if "score" not in result:
        raise UnusableScore(f'returned {show(result)}, which has no "score"', "no score")
    return finite(result["score"])


def _mapping(cell: Any) -> Mapping[str, Any]:
    return cell if isinstance(cell, Mapping) else {}
