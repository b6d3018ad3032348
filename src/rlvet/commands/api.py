"""The Python interface."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlvet.commands.check.audit import Audit, Progress
from rlvet.commands.check.illustrate import illustrated
from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.finishing import finished
from rlvet.commands.option_table import parse_options
from rlvet.core.errors import UsageError
from rlvet.core.report import Report
from rlvet.runtime.process_tree import MARK


def check(
    target: Any,
    *,
    kwargs: Mapping[str, Any] | None = None,
    reset_kwargs: Mapping[str, Any] | None = None,
    goal: Any = None,
    gamma: float | str | None = None,
    invariants: Any = (),
    policy: Any = None,
    reward: Any = None,
    reward_range: str | tuple[float, float] | None = None,
    reward_weights: str | Iterable[float] | None = None,
    dataset: str | Path | Iterable[Mapping[str, Any]] | None = None,
    answer: Any = None,
    answer_format: str | None = None,
    completions: str | Path | None = None,
    skip_tools: str | Iterable[str] = (),
    allow_tools: str | Iterable[str] = (),
    max_completion_length: int | str | None = None,
    action_class: Any = None,
    nondeterministic: bool = False,
    seed: int = 0,
    steps: int | str | None = None,
    time: float | str = 60,
    step_timeout: float | str = 10,
    memory: int | str | None = None,
    only: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    evidence_dir: str | Path = ".rlvet",
    allow_write: str | Path | Iterable[str | Path] = (),
    unprotected: bool = False,
    jobs: int | str | None = None,
    ray: str | None = None,
    illustrate: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Audit an environment or a reward on text, given as on the command line or as an object.

    The options are those of `rlvet check`. `illustrate` adds animations to the report, as `--html`
    does. `progress` is called often, with what is going on, the share that is done and the steps
    so far. Raises UsageError if the audit cannot run, and on Ctrl-C a KeyboardInterrupt whose
    `report` holds what had been found.
    """
    given = dict(locals())  # Only the arguments, so far.
    if os.environ.get(MARK):
        raise UsageError(
            "The audited file calls rlvet.check() when it is imported. "
            'Put that call under `if __name__ == "__main__":`.'
        )
    options = parse_options(target, given)

    def audit() -> Report:
        whole = replace(options, target=with_named_rows(options.target, options.limits))
        return illustrated(Audit(whole, progress).run(), whole, progress, fully=illustrate)

    return finished(options.target, audit)
