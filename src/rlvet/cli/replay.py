"""`rlvet replay`."""

from pathlib import Path
from typing import Annotated

import typer

from rlvet.cli.shared import FOUND, AllowWrite, Many, Unprotected, given_options, option
from rlvet.core.errors import UsageError

_Function = Annotated[str | None, option("FILE.py:NAME", "Use this in place of the saved one.")]


def replay(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="An evidence file that check or probe saved.")],
    render: Annotated[
        bool, typer.Option("--render", help="Show it in a window, or as text.")
    ] = False,
    gif: Annotated[Path | None, option("PATH", "Save it as an animation.")] = None,
    target: Annotated[
        str | None, option("TARGET", "Use this in place of the saved target.")
    ] = None,
    kwarg: Annotated[
        Many, option("KEY=VALUE", "A secret, or another value for an argument.")
    ] = None,
    reset_kwarg: Annotated[Many, option("KEY=VALUE", "The same, for reset().")] = None,
    goal: _Function = None,
    policy: _Function = None,
    reward: _Function = None,
    action_class: _Function = None,
    answer: _Function = None,
    invariant: Annotated[Many, option("FILE.py:NAME", "Use these in place of the saved.")] = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="Run whatever the file names, wherever it is.")
    ] = False,
    allow_write: AllowWrite = None,
    unprotected: Unprotected = None,
) -> None:
    """Run a finding's evidence again. Exits 1 while the fault is there, and 0 once it is fixed.

    Without --trust, it runs only what was audited here, registered ids, and the current project.
    """
    from rlvet.cli.destinations import require_gif_path
    from rlvet.commands.replay import replay as run
    from rlvet.commands.replay.request import Given
    from rlvet.report.terminal import print_field, print_headed
    from rlvet.report.text import open_console, visible

    if render and gif:
        raise UsageError("Choose either --render or --gif.")
    if gif:
        require_gif_path(gif)
    given = Given(target, given_options(context), trust)
    console = open_console()
    evidence, result = run(
        file, given, lambda line: console.print(visible(line)), render=render, gif=gif
    )
    if gif:
        console.print(visible(f"Saved {gif}"))
    console.print()
    if result.violation:
        print_headed(
            console, f"still there [{evidence.rule}]:", "bold red", result.violation.message
        )
        print_field(console, "at", result.violation.frames)
        raise typer.Exit(FOUND)
    print_headed(
        console, f"gone [{evidence.rule}]:", "bold green", f"It did not recur. {result.remark}"
    )
    print_field(console, "was", evidence.message)
    print_field(console, "seen", evidence.trace if not evidence.repeatable else ())
