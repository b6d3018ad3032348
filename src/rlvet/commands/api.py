"""The Python interface."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.check.audit import Audit, Progress
from rlvet.commands.check.illustrate import illustrated
from rlvet.commands.dataset.objects import with_named_rows
from rlvet.commands.finishing import finished
from rlvet.commands.tool_options import tool_options
from rlvet.core.errors import UsageError
from rlvet.core.options import CheckOptions, Limits
from rlvet.core.report import Report
from rlvet.core.target import Target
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
    """Audit an environment, given as on the command line or as a class, factory or instance.

    The options are those of `rlvet check`. `illustrate` adds animations to the report, as `--html`
    does. `progress` is called often, with what is going on, the share that is done and the steps
    so far. Raises UsageError if the audit cannot run, and on Ctrl-C a KeyboardInterrupt whose
    `report` holds what had been found.
    """
    if os.environ.get(MARK):
        raise UsageError(
            "The audited file calls rlvet.check() when it is imported. "
            'Put that call under `if __name__ == "__main__":`.'
        )
    several = isinstance(invariants, list | tuple)
    parsed = Target(
        source=parsing.object_ref(target, "target"),
        kwargs=parsing.arguments(kwargs, "kwargs"),
        reset_kwargs=parsing.arguments(reset_kwargs, "reset_kwargs"),
        invariants=tuple(
            parsing.object_ref(f, "invariant") for f in (invariants if several else [invariants])
        ),
        policy=None if policy is None else parsing.object_ref(policy, "policy"),
        goal=None if goal is None else parsing.object_ref(goal, "goal"),
        gamma=None if gamma is None else parsing.gamma(gamma),
        nondeterministic=nondeterministic,
        directory=str(Path.cwd()),
        tools=tool_options(
            reward,
            reward_range,
            dataset,
            skip_tools,
            allow_tools,
            max_completion_length,
            action_class,
        ),
        reward_weights=() if reward_weights is None else parsing.weights(reward_weights),
        permissions=parsing.permissions(allow_write, unprotected),
    )
    limits = Limits.of(
        parsing.seconds(step_timeout, "--step-timeout"),
        parsing.seconds(time, "--time"),
        None if memory is None else parsing.memory(memory),
    )
    options = CheckOptions(
        parsed,
        limits,
        seed=parsing.seed(seed),
        steps=None if steps is None else parsing.steps(steps),
        only=parsing.names(only),
        ignore=parsing.names(ignore),
        evidence_dir=str(evidence_dir),
        jobs=None if jobs is None else parsing.steps(jobs, "--jobs"),
        ray=ray,
    )

    def audit() -> Report:
        whole = replace(options, target=with_named_rows(parsed, limits))
        return illustrated(Audit(whole, progress).run(), whole, progress, fully=illustrate)

    return finished(parsed, audit)
