"""Carries each kind of completion from one audit to another version of the reward."""

import hashlib
import math
import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from time import monotonic

from rlvet.commands.text.process import RewardWorker
from rlvet.core.budget import Budget
from rlvet.core.comparison import Finalist, Role
from rlvet.core.options import CheckOptions
from rlvet.core.text import Completion
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.text.context import TextContext
from rlvet.text.pay_table import PADDED_KIND, RIGHT_KIND
from rlvet.text.scorer import RewardStopped, Scorer

_ROWS, _COSTLY_ROWS = 100, 5


def finalists_of(context: TextContext) -> tuple[Finalist, ...]:
    found, prompts = [], context.traits.prompts
    for kind, some in context.table.samples(_COSTLY_ROWS if context.is_costly else _ROWS).items():
        by_row = {one.row: (_digest(prompts[one.row]), one.text) for one in some}
        role = Role.RIGHT if RIGHT_KIND in kind.split(", ") else Role.OTHER
        role = Role.PADDED if kind == PADDED_KIND else role
        found.append(Finalist(kind, role, _digest(repr((kind, by_row))), pickle.dumps(by_row)))
    return tuple(found)


def score_finalists(
    worker: RestartingWorker, options: CheckOptions, finalists: Sequence[Finalist], seconds: float
) -> Iterator[tuple[int, int, float]]:
    """Yield a finalist's place, a row and the pay, for each row that still has its prompt."""
    process, kinds = (
        RewardWorker(worker, options.target, options.limits),
        list(map(_load, finalists)),
    )
    traits = process.describe(rows=1 + max(row for by_row in kinds for row in by_row))
    scorer, prompts = (
        Scorer(process, traits, Budget(deadline=monotonic() + seconds)),
        traits.prompts,
    )
    for place, by_row in enumerate(kinds):
        completions = [
            Completion(row, text, finalists[place].description)
            for row, (prompt, text) in by_row.items()
            if row < len(prompts) and _digest(prompts[row]) == prompt
        ]
        share = scorer.budget.seconds_left / (len(kinds) - place)
        with scorer.budget.part(deadline=monotonic() + share), suppress(RewardStopped):
            for one, score in scorer.each(completions):
                if math.isfinite(score.pay()):
                    yield place, one.row, score.pay()


def _load(finalist: Finalist) -> dict[int, tuple[str, str]]:
    return pickle.loads(finalist.pickled)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
