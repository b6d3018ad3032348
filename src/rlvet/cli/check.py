"""`rlvet check`."""

from pathlib import Path
from typing import Annotated

import typer

from rlvet.cli import signals
from rlvet.cli.shared import (
    FOUND,
    JsonPath,
    Kwargs,
    Many,
    ResetKwargs,
    Seed,
    option,
    require_output,
    write_json,
)


def check(
    target: Annotated[
        str, typer.Argument(help="An id, module:id, package.module:attr or file.py:attr.")
    ],
    kwarg: Kwargs = None,
    reset_kwarg: ResetKwargs = None,
    goal: Annotated[
        str | None,
        option("KEY|FILE.py:FN", "What you really want: a key of info, or a function."),
    ] = None,
    gamma: Annotated[str | None, option("DISCOUNT", "The discount that training will use.")] = None,
    invariant: Annotated[Many, option("FILE.py:FN", "Your own check on each episode.")] = None,
    policy: Annotated[
        str | None,
        option(
            "FILE.py:FN|MODEL.zip",
            "A reference policy: a function, or a saved Stable-Baselines3 model. "
            "Loading a model runs code, so give only one that you trust.",
        ),
    ] = None,
    reward: Annotated[
        str | None, option("FILE.py:FN", "A tool environment's score, given the instance.")
    ] = None,
    reward_range: Annotated[
        str | None, option("LOW,HIGH", "The range that a tool environment's score must keep.")
    ] = None,
    dataset: Annotated[
        str | None, option("PATH", "JSON Lines or CSV rows for a tool environment's reset().")
    ] = None,
    skip_tool: Annotated[Many, option("NAMES", "Tools not to call. Tools run for real.")] = None,
    allow_tool: Annotated[
        Many, option("NAMES", "Tools to call though they seem to run commands or code.")
    ] = None,
    max_completion_length: Annotated[
        str | None, option("TOKENS", "What training will allow a whole episode.")
    ] = None,
    nondeterministic: Annotated[
        bool, typer.Option("--nondeterministic", help="No seed can repeat this environment.")
    ] = False,
    seed: Seed = 0,
    steps: Annotated[str | None, option("N", "The step budget, shared among the rules.")] = None,
    time: Annotated[str, option("SECONDS", "A cap on wall-clock time.")] = "60",
    step_timeout: Annotated[str, option("SECONDS", "When a call counts as hung.")] = "10",
    memory: Annotated[
        str | None, option("SIZE", "A worker's memory cap, such as 4GB. [default: 2GB of growth]")
    ] = None,
    only: Annotated[Many, option("NAMES", "Families or rules to run, comma-separated.")] = None,
    ignore: Annotated[Many, option("NAMES", "Families or rules to leave out.")] = None,
    jobs: Annotated[
        str | None, option("N", "Worker processes. [default: what cores and memory allow]")
    ] = None,
    ray: Annotated[str | None, option("ADDRESS", "Run the workers on this Ray cluster.")] = None,
    json_path: JsonPath = None,
    evidence_dir: Annotated[Path, option("PATH", "Where evidence is saved.")] = Path(".rlvet"),
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 on a warning or an inconclusive verdict too.")
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Say what every rule tried.")
    ] = False,
) -> None:
    """Audit an environment and its reward."""
    from rlvet.commands import api, options
    from rlvet.commands.check.audit import Interrupted, PartlyFailed
    from rlvet.core.report import Report, Status
    from rlvet.report.progress import progress_bar
    from rlvet.report.terminal import print_report
    from rlvet.report.text import open_console

    def deliver(report: Report) -> None:
        try:
            write_json(json_path, report.to_dict())
        finally:
            print_report(open_console(stderr=json_path == "-"), report, verbose=verbose)

    require_output(json_path)
    try:
        with progress_bar() as progress:
            report = api.check(
                target,
                kwargs=options.keywords(kwarg or (), "--kwarg"),
                reset_kwargs=options.keywords(reset_kwarg or (), "--reset-kwarg"),
                goal=goal,
                gamma=gamma,
                invariants=invariant or (),
                policy=policy,
                reward=reward,
                reward_range=reward_range,
                dataset=dataset,
                skip_tools=skip_tool or (),
                allow_tools=allow_tool or (),
                max_completion_length=max_completion_length,
                jobs=jobs,
                ray=ray,
                nondeterministic=nondeterministic,
                seed=seed,
                steps=steps,
                time=time,
                step_timeout=step_timeout,
                memory=memory,
                only=only or (),
                ignore=ignore or (),
                evidence_dir=evidence_dir,
                progress=progress,
            )
    except Interrupted as interruption:
        report = interruption.report
    except PartlyFailed as failure:
        deliver(failure.report)
        raise
    deliver(report)
    if report.interrupted:
        raise typer.Exit(signals.exit_status())
    if report.errors or (strict and (report.warnings or report.verdict is not Status.PASSED)):
        raise typer.Exit(FOUND)
