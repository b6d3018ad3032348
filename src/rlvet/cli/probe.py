"""`rlvet probe`."""

from typing import Annotated

import typer

from rlvet.cli.shared import (
    AllowWrite,
    HtmlPath,
    JsonPath,
    JunitPath,
    Many,
    Seed,
    Strict,
    Verbose,
    option,
)


def probe(
    trainer: Annotated[
        str,
        typer.Argument(
            help="file.py:train, package.module:train, sb3:PPO, sb3:A2C, sb3:DQN, sb3:SAC, "
            "rllib:PPO, or one of rlvet's agents, such as rlvet:tabular_q_learning."
        ),
    ],
    kwarg: Annotated[
        Many, option("KEY=VALUE", "For the trainer: a Python literal, or else text.")
    ] = None,
    collector: Annotated[
        bool, typer.Option("--collector", help="The argument names a rollout collector instead.")
    ] = False,
    gamma: Annotated[str | None, option("DISCOUNT", "From 0.5 to 1. [default: 0.9]")] = None,
    seed: Seed = 0,
    steps: Annotated[
        str | None, option("N", "The most steps for one training. [default: 131072]")
    ] = None,
    time: Annotated[str, option("SECONDS", "A cap on wall-clock time.")] = "180",
    step_timeout: Annotated[
        str | None, option("SECONDS", "How long without a step counts as hung. [default: 30]")
    ] = None,
    only: Annotated[Many, option("NAMES", "Probes to run, comma-separated.")] = None,
    ignore: Annotated[Many, option("NAMES", "Probes to leave out.")] = None,
    json_path: JsonPath = None,
    html_path: HtmlPath = None,
    junit_path: JunitPath = None,
    evidence_dir: Annotated[str, option("PATH", "Where evidence is saved.")] = ".rlvet",
    allow_write: AllowWrite = None,
    strict: Strict = False,
    verbose: Verbose = False,
) -> None:
    """Test a training algorithm on tiny problems with known answers."""
    from rlvet.cli.outputs import Outputs
    from rlvet.commands import parsing
    from rlvet.commands.check.audit import Interrupted
    from rlvet.commands.probe import api
    from rlvet.report.progress import progress_bar

    outputs = Outputs(json_path, html_path, junit_path, verbose=verbose, inputs=[trainer])
    try:
        with progress_bar() as progress:
            report = api.probe(
                trainer,
                kwargs=parsing.keywords(kwarg or (), "--kwarg"),
                collector=collector,
                gamma=gamma,
                seed=seed,
                steps=steps,
                time=time,
                step_timeout=step_timeout,
                only=only or (),
                ignore=ignore or (),
                evidence_dir=evidence_dir,
                allow_write=allow_write or (),
                progress=progress,
            )
    except Interrupted as interruption:
        report = interruption.report
    outputs.deliver(report, strict=strict)
