"""`rlvet compare`."""

import inspect
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rlvet.cli.check import audit_or_refuse, check, outputs_for, read_options
from rlvet.cli.shared import Many, option
from rlvet.core.errors import UsageError

if TYPE_CHECKING:
    from rlvet.commands.compare.versions import Version
    from rlvet.commands.project.file import Project
    from rlvet.commands.project.planning import PlannedAudit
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
    from rlvet.commands.compare.versions import compared, require_a_difference
    from rlvet.report.progress import progress_bar

    given, project, run = read_options(context, "target", "new_target", "new_kwarg")
    new_kwargs = parsing.keywords(new_kwarg or (), "--new-kwarg")
    require_a_difference(new_target, new_kwargs)
    old_plan = _plan(target, given, project)
    new_plan = _plan(
        new_target or target, given | {"kwargs": given["kwargs"] | new_kwargs}, project
    )
    outputs = outputs_for(run, [old_plan, new_plan])
    # The new one first, so that Ctrl-C leaves a report on the version that was asked about.
    new = audit_or_refuse(new_plan, project, illustrate="html" in run)
    if new.report is None or new.report.interrupted or new.problem:
        outputs.finish([new])
    try:
        old = audit_or_refuse(old_plan, project, illustrate=False)
        if old.report is None or old.problem:
            outputs.finish([replace(new, problem=old.problem, own_failure=old.own_failure)])
        if old.report.interrupted:
            outputs.finish([replace(new, report=replace(new.report, interrupted=True))])
        with progress_bar() as progress:
            report = compared(
                _version(old_plan, old.report), _version(new_plan, new.report), progress
            )
    except UsageError as error:
        outputs.finish(
            [replace(new, problem=f"It could not be compared with the old version. {error}")]
        )
    except Interrupted as interruption:
        report = interruption.report
    outputs.finish([replace(new, report=report)])


def _plan(target: str, given: dict[str, Any], project: "Project | None") -> "PlannedAudit":
    from rlvet.commands.project.planning import plan_audits
    from rlvet.core.wording import listing

    planned, *others = plan_audits([target], given, project, Path.cwd())
    if others:
        names = listing(one.name for one in (planned, *others))
        raise UsageError(f"{target} is in pyproject.toml as {names}. Give one of those names.")
    return planned


def _version(planned: "PlannedAudit", report: "Report") -> "Version":
    from rlvet.commands.compare.versions import Version
    from rlvet.commands.option_table import parse_options

    with chdir(planned.directory):
        return Version(parse_options(planned.target, planned.options), report)


def _take_the_options_of_check() -> None:
    """Typer reads a command's options from its signature."""
    *own, _ = inspect.signature(compare).parameters.values()
    _, _, *shared = inspect.signature(check).parameters.values()
    vars(compare)["__signature__"] = inspect.Signature([*own, *shared])
    compare.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}


_take_the_options_of_check()
