"""Takes a dataset from a Python object: one given to `rlvet.check`, or named as `file.py:attr`."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from rlvet.adapters.importing import load
from rlvet.core.errors import UsageError, blame
from rlvet.core.options import Limits
from rlvet.core.rows import Numbered, Rows
from rlvet.core.target import ObjectRef, Target
from rlvet.core.wording import listing, type_name
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import OTHER_CALLS, UserCall
from rlvet.runtime.death import WorkerDied
from rlvet.runtime.restarting_worker import RestartingWorker
from rlvet.runtime.task import Emit

_MOST_ROWS = 1_000_000
_MOST_OF_A_STREAM = 100_000  # It may have no end.


def names_an_object(dataset: str) -> bool:
    source, _, name = dataset.rpartition(":")
    return bool(source) and all(map(str.isidentifier, name.split("."))) and not _is_file(dataset)


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except OSError:
        return False


def with_named_rows(target: Target, limits: Limits) -> Target:
    """Fetch the rows of a dataset named as `file.py:attr`. That runs the user's code."""
    tools = target.tools
    if tools.rows or not tools.dataset:
        return target
    try:
        with RestartingWorker(target, limits) as worker:
            rows = worker.run(FetchRows(tools.dataset))
    except WorkerDied as death:
        raise UsageError(f"Could not load {tools.dataset}: {death.fault.message}") from None
    return replace(target, tools=replace(tools, rows=rows))


@dataclass(frozen=True)
class FetchRows:
    name: str

    def run(self, context: RuleContext, emit: Emit) -> Rows:
        dataset = context.call(UserCall.IMPORT, load, ObjectRef(self.name))
        try:
            with context.crash_log.calling(UserCall.USER_FUNCTION, slow=True):
                given = dataset() if callable(dataset) else dataset
                return rows_of(given, self.name, partial(_with_heartbeat, context))
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            raise blame(f"Loading {self.name}", error) from None


def _with_heartbeat(context: RuleContext, rows: Numbered) -> Numbered:
    """So that many rows are not taken for a hang."""
    for row in rows:
        context.crash_log.header[OTHER_CALLS] += 1
        yield row


def rows_of(
    dataset: Any, name: str = "The dataset", watched: Callable[[Numbered], Numbered] = iter
) -> Rows:
    """Take an even sample of a very long dataset, and the start of one that has no length."""
    if (pandas := sys.modules.get("pandas")) and isinstance(dataset, pandas.DataFrame):
        dataset = dataset.astype(object).where(dataset.notna(), None).to_dict("records")
    if isinstance(dataset, Mapping):
        raise UsageError(
            f"{name} is {type_name(dataset)} of {listing(map(repr, dataset)) or 'nothing'}. "
            "Give one split, or a list of rows."
        )
    if isinstance(dataset, str) or not (isinstance(dataset, Iterable) or _has_index(dataset)):
        raise UsageError(f"{name} is {type_name(dataset)}, not a list of dicts or a Dataset.")
    if _has_index(dataset):
        return replace(Rows.pack(watched(_evenly(dataset)), name), total=len(dataset))
    stream = iter(dataset)
    rows = Rows.pack(watched(enumerate(islice(stream, _MOST_OF_A_STREAM), 1)), name)
    return replace(rows, total=None) if list(islice(stream, 1)) else rows


def _has_index(dataset: Any) -> bool:
    return isinstance(dataset, Sized) and hasattr(dataset, "__getitem__")


def _evenly(dataset: Sequence[Any]) -> Numbered:
    stride = -(-len(dataset) // _MOST_ROWS)
    if stride <= 1:  # A Dataset is far quicker to go through than to index.
        return enumerate(islice(dataset, len(dataset)), 1)
    return ((index + 1, dataset[index]) for index in range(0, len(dataset), stride))
