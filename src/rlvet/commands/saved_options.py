"""Writes a target's options into evidence, and reads them back for a replay."""

import gzip
import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlvet.commands.dataset.files import read_rows
from rlvet.commands.dataset.objects import names_an_object
from rlvet.commands.option_table import GivenOptions, parse_options
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.files import write_atomically
from rlvet.core.rows import Rows
from rlvet.core.target import Target, ToolOptions

_MOST_ROWS_IN_EVIDENCE = 10_000
_SAVED_AS_GIVEN = (
    "goal",
    "policy",
    "invariants",
    "gamma",
    "reward",
    "reward_range",
    "reward_weights",
    "skip_tools",
    "allow_tools",
    "max_completion_length",
    "action_class",
    "answer",
    "answer_format",
    "completions",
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
        "skip_tools": given.skip_tools,
        "allow_tools": given.allow_tools,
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


def target_from(source: str, saved: Evidence, given: GivenOptions, directory: Path) -> Target:
    """Parse the saved options as if they were typed, with those `given` in their place."""
    options = {keyword: getattr(saved, keyword) for keyword in _SAVED_AS_GIVEN}
    options["dataset"] = saved.rows
    options = {keyword: value for keyword, value in options.items() if value not in (None, "", ())}
    target = parse_options(source, options | given).target
    tools = replace(target.tools, always_seeds=saved.always_seeds, most_rows=saved.most_rows)
    if saved.dataset:
        tools = _with_dataset(tools, saved.dataset, directory)
    return replace(target, directory=str(directory), tools=tools)


def _with_dataset(tools: ToolOptions, dataset: str, directory: Path) -> ToolOptions:
    path = directory / Path(dataset).expanduser()
    if names_an_object(str(path)):
        return replace(tools, dataset=dataset)
    most = None if tools.most_rows is None else max(1, tools.most_rows)
    return replace(tools, dataset=str(path), rows=read_rows(path, most))


def _for_json(bound: float) -> float:
    return max(-sys.float_info.max, min(bound, sys.float_info.max))
