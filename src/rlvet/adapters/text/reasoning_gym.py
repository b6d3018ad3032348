"""Generates one of reasoning-gym's datasets, and calls its `score_answer`."""

from collections.abc import Callable

from rlvet.adapters.importing import import_source
from rlvet.adapters.text.base import Terms, TextAdapter, finite, weights_for
from rlvet.core.errors import UsageError, suggest
from rlvet.core.rows import Row
from rlvet.core.target import Target
from rlvet.core.text import Convention

PREFIX = "reasoning_gym:"
_DEFAULTS = {"size": 100, "seed": 0}


class ReasoningGymAdapter(TextAdapter):
    convention = Convention("reasoning-gym's score_answer", takes_answer_alone=True, top=1.0)
    answer_path = ("answer",)

    def __init__(self, target: Target, may_go_on: Callable[[int], bool]) -> None:
        """`may_go_on` is told the number of rows so far, as some take a second each to make."""
        name = target.source.text.removeprefix(PREFIX).strip().lower().replace("-", "_")
        known = import_source("reasoning_gym.factory").DATASETS
        if name not in known:
            raise UsageError(f"reasoning-gym has no dataset {name!r}.{suggest(name, known)}")
        if name == "codeio":
            raise UsageError("Making a row of codeio runs stored programs, so rlvet leaves it out.")
        create = import_source("reasoning_gym").create_dataset
        self._dataset = create(name, **_DEFAULTS | target.kwargs)
        self.weights = weights_for(["score_answer"], target)
        rows = list[Row]()
        while len(rows) < len(self._dataset) and may_go_on(len(rows)):
            rows.append(self._dataset[len(rows)])
        self.rows, self.rows_left_out = rows, len(rows) < len(self._dataset)

    def call(self, function: str, rows: list[Row], texts: list[str]) -> list[Terms]:
        # Its own extract_answer() strips the text, so no scorer meets blanks at either end.
        score = self._dataset.score_answer(texts[0].strip(), rows[0])
        return [{function: self.weights[function] * finite(score)}]
