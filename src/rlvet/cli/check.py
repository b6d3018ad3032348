"""`rlvet check`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rlvet.cli import signals, stale
from rlvet.cli.shared import (
    STRICT_HELP,
    AllowWrite,
    HtmlPath,
    JsonPath,
    JunitPath,
    Kwargs,
    Many,
    ResetKwargs,
    Unprotected,
    Verbose,
    given_options,
    option,
)
from rlvet.core.errors import UsageError, suggest

if TYPE_CHECKING:
    from rlvet.cli.outputs import Outputs
    from rlvet.commands.project.file import Project
    from rlvet.commands.project.planning import PlannedAudit
    from rlvet.core.outcome import Outcome


# An option left out is None, so that one given its default value still wins over pyproject.toml.
def check(
    context: typer.Context,
    targets: Annotated[
        Many,
        typer.Argument(
            metavar="TARGET",
            help="An id, module:id, package.module:attr or file.py:attr; or a name from "
            "[tool.rlvet] in pyproject.toml. With none, every target there is audited.",
        ),
    ] = None,
    kwarg: Kwargs = None,
    reset_kwarg: ResetKwargs = None,
    goal: Annotated[
        str | None,
        option("KEY|FILE.py:FN", "What you really want: a key of info, or a function."),
    ] = None,
    gamma: Annotated[str | None, option("DISCOUNT", "The discount that training will use.")] = None,
    invariant: Annotated[Many, option("FILE.py:FN", "Your own check on each episode.")] = None,
    policy: Annotated[
        Many,
        option(
            "FILE.py:FN|MODEL.zip",
            "A policy of yours: a function, or a saved Stable-Baselines3 model. Repeatable. "
            "Loading a model runs code, so give only one that you trust.",
        ),
    ] = None,
    reward: Annotated[
        str | None, option("FILE.py:FN", "TRL reward functions, or a function of the instance.")
    ] = None,
    reward_range: Annotated[
        str | None, option("LOW,HIGH", "The range of a tool environment's or text reward's score.")
    ] = None,
    reward_weights: Annotated[
        str | None, option("W1,W2", "One for each entry of a vector reward, or reward function.")
    ] = None,
    dataset: Annotated[
        str | None,
        option("PATH", "Rows for a text reward or a tool environment: a file, or FILE.py:NAME."),
    ] = None,
    answer: Annotated[
        str | None, option("COLUMN|FILE.py:FN", "A row's right answer, if it is not found unaided.")
    ] = None,
    answer_format: Annotated[
        str | None, option("TEXT", "A completion with {answer} in it, if it is not found unaided.")
    ] = None,
    completions: Annotated[
        str | None, option("PATH", "A file or folder of completions that TRL or verl logged.")
    ] = None,
    skip_tool: Annotated[Many, option("NAMES", "Tools not to call. Tools run for real.")] = None,
    allow_tool: Annotated[
        Many, option("NAMES", "Tools to call though they seem to run commands or code.")
    ] = None,
    max_completion_length: Annotated[
        str | None, option("TOKENS", "What training will allow a whole episode.")
    ] = None,
    action_class: Annotated[
        str | None, option("FILE.py:CLASS", "An OpenEnv class's Action, if no hint names it.")
    ] = None,
    nondeterministic: Annotated[
        bool | None,
        typer.Option(
            "--nondeterministic/--deterministic", help="No seed can repeat this environment."
        ),
    ] = None,
    seed: Annotated[int | None, option("N", "The root seed. [default: 0]")] = None,
    steps: Annotated[str | None, option("N", "The step budget, shared among the rules.")] = None,
    time: Annotated[
        str | None, option("SECONDS", "A cap on each target's wall-clock time. [default: 60]")
    ] = None,
    step_timeout: Annotated[
        str | None, option("SECONDS", "When a call counts as hung. [default: 10]")
    ] = None,
    memory: Annotated[
        str | None, option("SIZE", "A worker's memory cap, such as 4GB. [default: 2GB of growth]")
    ] = None,
    only: Annotated[Many, option("NAMES", "Families or rules to run, comma-separated.")] = None,
    ignore: Annotated[Many, option("NAMES", "Families or rules to leave out.")] = None,
    jobs: Annotated[
        str | None, option("N", "At most this many workers. [default: what cores and memory allow]")
    ] = None,
    ray: Annotated[str | None, option("ADDRESS", "Run the workers on this Ray cluster.")] = None,
    json_path: JsonPath = None,
    html_path: HtmlPath = None,
    junit_path: JunitPath = None,
    evidence_dir: Annotated[
        str | None, option("PATH", "Where evidence is saved. [default: .rlvet]")
    ] = None,
    allow_write: AllowWrite = None,
    unprotected: Unprotected = None,
    strict: Annotated[bool | None, typer.Option("--strict/--no-strict", help=STRICT_HELP)] = None,
    no_config: Annotated[
        bool, typer.Option("--no-config", help="Do not read pyproject.toml.")
    ] = False,
    verbose: Verbose = False,
) -> None:
    """Audit environments, and rewards on text."""
    from rlvet.commands.project.planning import plan_audits

    given, project, run = read_options(context, "targets")
    planned_audits = plan_audits(targets or (), given, project, Path.cwd())
    outputs, illustrate = outputs_for(run, planned_audits), "html" in run
    if len(planned_audits) > 1:
        outputs.finish(_audit_each(planned_audits, outputs, illustrate))
    outputs.finish([audit_or_refuse(planned_audits[0], project, illustrate)])


def read_options(
    context: typer.Context, *arguments: str
) -> tuple[dict[str, Any], "Project | None", dict[str, Any]]:
    """Return the audit's options as typed, the project, and those options over the project's."""
    from rlvet.commands.project.file import find_project
    from rlvet.commands.project.paths import moved_options

    given, here = given_options(context), Path.cwd()
    project = None if given.pop("no_config") else find_project(here)
    for name in arguments:
        given.pop(name, None)
    if not given["verbose"]:
        del given["verbose"]  # It has no opposite, so leaving it out does not overrule the file.
    run = (moved_options(project.shared, project.root, here) if project else {}) | given
    for keyword in run.keys() & {"json", "html", "junit"}:
        stale.expect_report(f"--{keyword}", run[keyword])
    return given, project, run


def outputs_for(run: dict[str, Any], planned_audits: Sequence["PlannedAudit"]) -> "Outputs":
    from rlvet.cli.outputs import Outputs

    return Outputs(
        run.get("json"),
        run.get("html"),
        run.get("junit"),
        verbose=run.get("verbose", False),
        inputs=[path for one in planned_audits for path in one.inputs],
    )


def audit_or_refuse(
    planned: "PlannedAudit", project: "Project | None", illustrate: bool
) -> "Outcome":
    """Raises UsageError if it could not run."""
    outcome = _audit(planned, illustrate)
    if outcome.report is None and not outcome.own_failure:
        names = [one.name for one in project.entries if one.name != one.target] if project else []
        hint = "" if outcome.name in names else suggest(outcome.name, names)
        raise UsageError(f"{outcome.problem}{hint}")
    return outcome


def _audit(planned: "PlannedAudit", illustrate: bool) -> "Outcome":
    from rlvet.commands.project.running import run_audit
    from rlvet.report.progress import progress_bar

    with progress_bar() as progress:
        return run_audit(planned, Path.cwd(), progress=progress, illustrate=illustrate)


def _audit_each(
    planned_audits: Sequence["PlannedAudit"], outputs: "Outputs", illustrate: bool
) -> list["Outcome"]:
    from rlvet.core.outcome import Outcome
    from rlvet.report.summary import print_heading

    outcomes = [Outcome(one.name, problem="The run was interrupted.") for one in planned_audits]
    with suppress(KeyboardInterrupt):
        for place, planned in enumerate(planned_audits):
            print_heading(outputs.console, planned.name, place + 1, len(planned_audits))
            outcomes[place] = _audit(planned, illustrate)
            outputs.show(outcomes[place])
            if signals.received():
                break
    return outcomes
