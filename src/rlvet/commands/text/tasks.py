"""The work that an audit of a text reward sends to its worker."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from time import monotonic

from rlvet.adapters.importing import load_function
from rlvet.adapters.text import columns
from rlvet.adapters.text.recognising import load_adapter
from rlvet.adapters.text.scoring import Reply, Request, Scoring
from rlvet.core.errors import UsageError, blame
from rlvet.core.text import AnswerColumn, RewardTraits
from rlvet.protection.worker import mirror_every_write
from rlvet.rollout import global_random
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import OTHER_CALLS, STEPS, UserCall
from rlvet.runtime.task import Emit

_FEWEST_ROWS, _SAMPLE = 10, 200
_MEDIA = ("image", "video", "audio")


@dataclass(frozen=True)
class Load:
    """How long a reward that makes its own rows may take over them."""

    seconds: float
    rows: int | None = None  # Once it is known, so that a new worker makes the same.


@cache
def _loaded(context: RuleContext) -> list[Scoring]:
    """Holds the worker's one reward, once it is loaded."""
    return []


def _scoring(context: RuleContext, load: Load) -> Scoring:
    if held := _loaded(context):
        return held[0]
    header, first_row_at = context.crash_log.header, list[float]()

    def may_go_on(rows: int) -> bool:
        header[OTHER_CALLS] += 1
        first_row_at[:] = first_row_at or [monotonic()]
        if load.rows is not None:
            return rows < load.rows
        return rows < _FEWEST_ROWS or monotonic() - first_row_at[0] < load.seconds

    def on_call(steps: int) -> None:
        header[OTHER_CALLS] += 1
        header[STEPS] += steps

    global_random.pin(0)
    try:
        adapter = context.call(UserCall.IMPORT, load_adapter, context.target, may_go_on)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise blame(f"Loading {context.target.source.text}", error) from None
    mirror_every_write()  # The reward may run what it is given.
    held.append(Scoring(adapter, on_call))
    return held[0]


@dataclass(frozen=True)
class Describe:
    load: Load

    def run(self, context: RuleContext, emit: Emit) -> RewardTraits:
        adapter = _scoring(context, self.load).adapter
        rows = adapter.rows
        sample = [rows[index] for index in range(0, len(rows), len(rows) // _SAMPLE + 1)]
        return RewardTraits(
            adapter.convention,
            adapter.weights,
            [adapter.prompt_of(row) for row in rows],
            columns.candidates(sample, context.target, adapter.answer_path),
            adapter.not_scored,
            adapter.rows_left_out,
            has_media=any(name.startswith(_MEDIA) for name in sample[0]),
            secrets=adapter.secrets,
        )


@dataclass(frozen=True)
class ReadAnswers:
    load: Load
    column: AnswerColumn
    rows: Sequence[int]

    def run(self, context: RuleContext, emit: Emit) -> list[str | None]:
        rows = map(_scoring(context, self.load).adapter.rows.__getitem__, self.rows)
        reference = context.target.text.answer_function
        if reference is None:
            cells = (columns.cell_at(row, self.column.path) for row in rows)
            return [columns.read(cell, self.column.reading) for cell in cells]
        solve = context.call(UserCall.IMPORT, load_function, reference, "--answer")
        answers = []
        for index, row in zip(self.rows, rows, strict=True):
            try:
                answer = context.call(UserCall.USER_FUNCTION, solve, row)
            except (Exception, SystemExit) as error:
                raise blame(f"On row {index + 1}, --answer {reference.text}", error) from None
            answers.append(columns.read(answer, "whole"))
        return answers


@dataclass(frozen=True)
class RowAsJson:
    load: Load
    row: int

    def run(self, context: RuleContext, emit: Emit) -> str:
        row = _scoring(context, self.load).adapter.rows[self.row]
        return json.dumps(
            row, default=lambda cell: type(cell).__name__, ensure_ascii=False, skipkeys=True
        )


@dataclass(frozen=True)
class ScoreCompletions:
    load: Load
    request: Request
    is_first: bool  # In its process, so the reward may yet have a model to load.

    def run(self, context: RuleContext, emit: Emit) -> Reply:
        scoring = _scoring(context, self.load)
        with context.crash_log.calling(UserCall.USER_FUNCTION, slow=self.is_first):
            return scoring.score(self.request)
