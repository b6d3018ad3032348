"""`rlvet report`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from rlvet.cli.shared import HtmlPath, JsonPath, JunitPath, Strict, Verbose


def report(
    file: Annotated[Path, typer.Argument(help="A report that --json saved.")],
    json_path: JsonPath = None,
    html_path: HtmlPath = None,
    junit_path: JunitPath = None,
    strict: Strict = False,
    verbose: Verbose = False,
) -> None:
    """Show a saved report again, or convert it. Exits 1 if it holds an error."""
    from rlvet.cli.outputs import Outputs
    from rlvet.core.outcome import load_outcomes
    from rlvet.report.summary import print_heading

    file = file.expanduser()
    outcomes = [replace(outcome, strict=strict) for outcome in load_outcomes(file)]
    outputs = Outputs(json_path, html_path, junit_path, verbose=verbose, inputs=[file])
    if len(outcomes) > 1:
        for place, outcome in enumerate(outcomes, 1):
            print_heading(outputs.console, outcome.name, place, len(outcomes))
            outputs.show(outcome)
    outputs.finish(outcomes)
