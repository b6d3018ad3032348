"""`rlvet bench`."""

from typing import Annotated

import typer

from rlvet.cli.shared import (
    AllowWrite,
    JsonPath,
    Kwargs,
    ResetKwargs,
    Seed,
    Unprotected,
    given_options,
    require_output,
    write_json,
)


def bench(
    context: typer.Context,
    target: Annotated[str, typer.Argument(help="As for check.")] = "rlvet/Ring-v0",
    kwarg: Kwargs = None,
    reset_kwarg: ResetKwargs = None,
    repeats: Annotated[
        int, typer.Option(min=3, max=1000, metavar="N", help="Samples of each.")
    ] = 15,
    seed: Seed = 0,
    json_path: JsonPath = None,
    allow_write: AllowWrite = None,
    unprotected: Unprotected = None,
) -> None:
    """Time the reference agents, and an environment's own step and reset."""
    from rlvet.commands.bench import bench as run
    from rlvet.commands.finishing import finished
    from rlvet.commands.option_table import parse_options
    from rlvet.report.tables import print_bench
    from rlvet.report.terminal import print_cautions
    from rlvet.report.text import open_console

    require_output(json_path, target)
    options = parse_options(target, given_options(context))
    result = finished(options.target, lambda: run(options.target, repeats, options.seed))
    write_json(json_path, result.to_dict())
    print_cautions(open_console(stderr=json_path == "-"), result.cautions)
    if json_path != "-":
        print_bench(open_console(), result)
