"""`rlvet compare`."""

import inspect
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rlvet.cli.check import audit_or_refuse, check, outputs_for, read_options
from rlvet.cli.shared import Many, option
from rlvet.core.errors import UsageError

if TYPE_CHECKING:
    from rlvet.commands.check.audit import Progress
    from rlvet.commands.project.file import Project
    from rlvet.commands.project.planning import PlannedAudit
    from rlvet.core.options import CheckOptions
    from rlvet.core.report import Report


def compare(
    context: typer.Context,
    target: Annotated[str, typer.Argument(help="The old version, named as for check.")],
    new_target: Annotated[
        str | None, typer.Argument(help="The new version, if it is another target.")
    ] = None,
    new_kwarg: Annotated[
        Many, option("KEY=VALUE", "As --kwarg, for the new version alone.")
    ] = None,
    **options_of_check: Any,
) -> None:
    """Say whether a change to a reward helped. The report is on the new version."""
    from rlvet.commands import parsing
    from rlvet.commands.check.audit import Interrupted
    from rlvet.commands.compare.versions import NotCompared, Version, compared
    from rlvet.report.progress import progress_bar

    given, project, run = read_options(context, "target", "new_target", "new_kwarg")
    new_kwargs = parsing.keywords(new_kwarg or (), "--new-kwarg")
    if new_target is None and not new_kwargs:
        raise UsageError("Name the new version, as a second target or with --new-kwarg KEY=VALUE.")
    old_plan = _plan(target, given, project)
    new_plan = _plan(
        new_target or target, given | {"kwargs": given["kwargs"] | new_kwargs}, project
    )
    outputs, old_options = outputs_for(run, [old_plan, new_plan]), _options(old_plan)
    new = audit_or_refuse(new_plan, project, illustrate="html" in run)
    if new.report is None or new.report.interrupted or new.problem:
        outputs.finish([new])
    try:
        with progress_bar() as progress:
            audit_the_old = partial(_report_on, old_plan, progress)
            version = Version(_options(new_plan), new.report)
            new = replace(new, report=compared(version, old_options, audit_the_old, progress))
    except NotCompared as error:
        new = replace(new, report=error.report, problem=str(error))
    except Interrupted as interruption:
        new = replace(new, report=interruption.report)
    outputs.finish([new])


def _report_on(planned: "PlannedAudit", progress: "Progress | None") -> "Report":
    from rlvet.commands.project.running import run_audit

    outcome = run_audit(planned, Path.cwd(), progress=progress)
    if outcome.report is None or outcome.problem:
        raise UsageError(outcome.problem)
    if outcome.report.interrupted:
        raise KeyboardInterrupt
    return outcome.report


def _plan(target: str, given: dict[str, Any], project: "Project | None") -> "PlannedAudit":
    from rlvet.commands.project.planning import plan_audits
    from rlvet.core.wording import listing

    planned, *others = plan_audits([target], given, project, Path.cwd())
    if others:
        names = listing(one.name for one in (planned, *others))
        raise UsageError(f"{target} is in pyproject.toml as {names}. Give one of those names.")
    return planned


def _options(planned: "PlannedAudit") -> "CheckOptions":
    from rlvet.commands.option_table import parse_options

    with chdir(planned.directory):
        return parse_options(planned.target, planned.options)


def _take_the_options_of_check() -> None:
    """Typer reads a command's options from its signature."""
    *own, _ = inspect.signature(compare).parameters.values()
    _, _, *shared = inspect.signature(check).parameters.values()
    vars(compare)["__signature__"] = inspect.Signature([*own, *shared])
    compare.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}


_take_the_options_of_check()
