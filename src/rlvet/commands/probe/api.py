"""`rlvet.probe()`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rlvet.commands import parsing
from rlvet.commands.check.audit import Progress
from rlvet.commands.finishing import finished
from rlvet.commands.probe.audit import TrainerAudit
from rlvet.commands.probe.collector import as_collector, probe_collector
from rlvet.commands.probe.options import ProbeOptions, read_gamma
from rlvet.core.errors import UsageError
from rlvet.core.report import Report
from rlvet.core.target import ObjectRef, Permissions, Target
from rlvet.probes.judging import PATIENT_STEPS
from rlvet.probes.registry import select
from rlvet.probes.trainers import built_in_name
from rlvet.runtime.process_tree import MARK

_GAMMA = 0.9  # At 0.99, a missing or doubled discount is lost in the noise.
_STEP_TIMEOUT = 30


def probe(
    trainer: Any,
    *,
    kwargs: Mapping[str, Any] | None = None,
    collector: bool = False,
    gamma: float | str | None = None,
    seed: int = 0,
    steps: int | str | None = None,
    time: float | str = 180,
    step_timeout: float | str | None = None,
    only: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    evidence_dir: str | Path = ".rlvet",
    allow_write: str | Path | Iterable[str | Path] = (),
    progress: Progress | None = None,
) -> Report:
    """Test a trainer, given as on the command line or as `train(make_env, *, gamma, steps, seed)`.

    The options are those of `rlvet probe`; with `collector`, the first argument is a rollout
    collector. `progress` is as for `rlvet.check`. Raises UsageError if the probes cannot run, and
    on Ctrl-C a KeyboardInterrupt whose `report` holds what had been found.
    """
    if os.environ.get(MARK):
        raise UsageError(
            "The trainer's file calls rlvet.probe() when it is imported. "
            'Put that call under `if __name__ == "__main__":`.'
        )
    seconds, root_seed = parsing.seconds(time, "--time"), parsing.seed(seed)
    most_steps = None if steps is None else parsing.steps(steps)
    permissions = Permissions(parsing.paths(allow_write))
    if collector:
        unused = {"gamma": gamma, "step-timeout": step_timeout, "only": only, "ignore": ignore}
        if flag := next((flag for flag, value in unused.items() if value not in (None, ())), None):
            raise UsageError(f"--{flag} is for trainers. It does not go with --collector.")
    target = Target(
        parsing.object_ref(trainer, "collector" if collector else "trainer"),
        parsing.arguments(kwargs, "kwargs"),
        directory=str(Path.cwd()),
        permissions=permissions,
    )
    if collector:
        target = as_collector(target)
        run = partial(probe_collector, target, root_seed, most_steps, seconds, str(evidence_dir))
        return finished(target, run)
    options = ProbeOptions(
        as_trainer(target),
        tuple(select(parsing.names(only), parsing.names(ignore))),
        read_gamma(_GAMMA if gamma is None else gamma),
        root_seed,
        most_steps or PATIENT_STEPS,
        seconds,
        parsing.seconds(_STEP_TIMEOUT if step_timeout is None else step_timeout, "--step-timeout"),
        str(evidence_dir),
    )
    return finished(options.target, TrainerAudit(options, progress).run)


def as_trainer(target: Target) -> Target:
    trainer = target.source
    if trainer.pickled is None and (name := built_in_name(trainer.text)):
        trainer = ObjectRef(name)
    if taken := next((key for key in ("gamma", "steps", "seed") if key in target.kwargs), None):
        raise UsageError(f"rlvet passes {taken} to the trainer itself. Use --{taken}, not --kwarg.")
    return replace(target, source=trainer)
