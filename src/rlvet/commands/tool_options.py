"""Reads the options that only a tool environment takes."""

import json
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlvet.commands import options
from rlvet.commands.dataset import Row, read_rows, rows_of
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.settings import ToolOptions


def tool_options(
    reward: Any = None,
    reward_range: Any = None,
    dataset: Any = None,
    skip_tools: str | Iterable[str] = (),
    allow_tools: str | Iterable[str] = (),
    max_completion_length: int | str | None = None,
    action_class: Any = None,
) -> ToolOptions:
    path, rows, lines = None, tuple[Row, ...](), tuple[int, ...]()
    if isinstance(dataset, str | os.PathLike):
        path = str(dataset).strip()
        by_line = read_rows(Path(path).expanduser())
        rows, lines = tuple(by_line.values()), tuple(by_line)
    elif dataset is not None:
        rows = options.arguments({"rows": rows_of(dataset)}, "dataset")["rows"]
    length = max_completion_length
    return ToolOptions(
        reward=None if reward is None else options.reference(reward, "reward"),
        reward_range=None if reward_range is None else _range(reward_range),
        dataset=path,
        rows=rows,
        lines=lines,
        skipped=options.names(skip_tools),
        allowed=options.names(allow_tools),
        max_completion_length=None
        if length is None
        else options.steps(length, "--max-completion-length"),
        action_class=action_class and options.reference(action_class, "action class"),
    )


def saved_form(given: ToolOptions) -> dict[str, Any]:
    """Return the fields of Evidence that bring these options back."""
    rows = () if given.dataset else given.rows
    return {
        "reward": given.reward and given.reward.text,
        "reward_range": tuple(map(_for_json, given.reward_range or ())),
        "dataset": given.dataset,
        "rows": tuple(json.loads(json.dumps(rows, default=str), parse_constant=lambda _: None)),
        "skip_tools": given.skipped,
        "allow_tools": given.allowed,
        "max_completion_length": given.max_completion_length,
        "action_class": given.action_class and given.action_class.text,
    }


def from_evidence(saved: Evidence, directory: Path) -> ToolOptions:
    given = tool_options(
        saved.reward,
        saved.reward_range or None,
        directory / Path(saved.dataset).expanduser() if saved.dataset else saved.rows or None,
        saved.skip_tools,
        saved.allow_tools,
        saved.max_completion_length,
        saved.action_class,
    )
    return replace(given, always_seeds=saved.always_seeds, most_rows=saved.most_rows)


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
