"""`rlvet rules`."""

import sys
from typing import Annotated

import typer


def rules(
    rule: Annotated[
        str | None, typer.Argument(help="A rule or probe to explain, or a family to list.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", hidden=True)] = False,
) -> None:
    """List the rules and probes, or explain one."""
    from rlvet.commands.rules import print_rules, reference_page
    from rlvet.report.text import open_console

    if markdown:
        sys.stdout.write(reference_page())
    else:
        print_rules(open_console(), rule)
