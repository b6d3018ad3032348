"""Reads the options that only a tool environment takes."""

import gzip
import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.dataset.files import read_rows
from rlvet.commands.dataset.objects import names_an_object, rows_of
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.files import write_atomically
from rlvet.core.rows import Rows
from rlvet.core.target import ToolOptions

_MOST_ROWS_IN_EVIDENCE = 10_000


def tool_options(
    reward: Any = None,
    reward_range: Any = None,
    dataset: Any = None,
    skip_tools: str | Iterable[str] = (),
    allow_tools: str | Iterable[str] = (),
    max_completion_length: int | str | None = None,
    action_class: Any = None,
) -> ToolOptions:
    """A dataset named as `file.py:attr` is left for `with_named_rows`."""
    path, rows = None, Rows()
    if isinstance(dataset, str | os.PathLike):
        path = str(dataset).strip()
        rows = rows if names_an_object(path) else read_rows(Path(path).expanduser())
    elif dataset is not None:
        rows = rows_of(dataset)
    length = max_completion_length
    return ToolOptions(
        reward=None if reward is None else parsing.object_ref(reward, "reward"),
        reward_range=None if reward_range is None else _range(reward_range),
        dataset=path,
        rows=rows,
        skipped=parsing.names(skip_tools),
        allowed=parsing.names(allow_tools),
        max_completion_length=None
        if length is None
        else parsing.steps(length, "--max-completion-length"),
        action_class=action_class and parsing.object_ref(action_class, "action class"),
    )


def saved_form(given: ToolOptions, evidence_dir: str) -> dict[str, Any]:
    """Return the fields of Evidence that bring these options back."""
    dataset, rows = given.dataset, Rows() if given.dataset else given.rows
    if len(rows) > _MOST_ROWS_IN_EVIDENCE:
        dataset, rows = _saved_apart(rows, Path(evidence_dir)), Rows()
    return {
        "reward": given.reward and given.reward.text,
        "reward_range": tuple(map(_for_json, given.reward_range or ())),
        "dataset": dataset,
        "rows": tuple(
            json.loads(json.dumps(row, default=str), parse_constant=lambda _: None) for row in rows
        ),
        "skip_tools": given.skipped,
        "allow_tools": given.allowed,
        "max_completion_length": given.max_completion_length,
        "action_class": given.action_class and given.action_class.text,
    }


def _saved_apart(rows: Rows, evidence_dir: Path) -> str:
    """Write many rows once, and not into each finding."""
    path = evidence_dir / f"rows-{rows.digest[:16]}.jsonl.gz"
    if not path.exists():
        lines = "\n".join(json.dumps(row, default=str) for row in rows)
        with suppress(UsageError):  # Nor can the evidence be saved there, which the report says.
            write_atomically(path, gzip.compress(lines.encode(), 1))
    return str(path)


def from_evidence(saved: Evidence, directory: Path) -> ToolOptions:
    given = tool_options(
        saved.reward,
        saved.reward_range or None,
        saved.rows or None,
        saved.skip_tools,
        saved.allow_tools,
        saved.max_completion_length,
        saved.action_class,
    )
    given = replace(given, always_seeds=saved.always_seeds, most_rows=saved.most_rows)
    if not saved.dataset:
        return given
    path = directory / Path(saved.dataset).expanduser()
    if names_an_object(str(path)):
        return replace(given, dataset=saved.dataset)
    most = None if given.most_rows is None else max(1, given.most_rows)
    return replace(given, dataset=str(path), rows=read_rows(path, most))


def _for_json(bound: float) -> float:
    return max(-sys.float_info.max, min(bound, sys.float_info.max))


def _range(value: Any) -> tuple[float, float]:
    ends = value
    if isinstance(value, str):
        ends = re.split(r"\s*(?:[,;:]|\.\.|\s+to\s+|\s)\s*", value.strip("[]() "))
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError):
        raise UsageError(f"--reward-range takes LOW,HIGH, such as 0,1, not {value!r}.") from None
    if not low <= high:
        raise UsageError(f"--reward-range {value}: the lower end must come first.")
    return low, high
