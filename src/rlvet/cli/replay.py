"""`rlvet replay`."""

from pathlib import Path
from typing import Annotated

import typer

from rlvet.cli.shared import (
    FOUND,
    option,
)
from rlvet.core.errors import UsageError


def replay(
    file: Annotated[Path, typer.Argument(help="An evidence file that check or probe saved.")],
    render: Annotated[
        bool, typer.Option("--render", help="Show it in a window, or as text.")
    ] = False,
    gif: Annotated[Path | None, option("PATH", "Save it as an animation.")] = None,
    target: Annotated[
        str | None, option("TARGET", "Use this in place of the saved target.")
    ] = None,
) -> None:
    """Run a finding's evidence again. Exits 1 while the fault is there, and 0 once it is fixed.

    This imports and runs the code that the file names, so replay only files that you trust.
    """
    from rlvet.commands.probe.collector import replay_collector
    from rlvet.commands.probe.replay import replay_probe
    from rlvet.commands.replay import Replayed
    from rlvet.commands.replay import replay as run
    from rlvet.core.evidence import Evidence
    from rlvet.core.files import require_writable
    from rlvet.probes.collectors import CHECKS
    from rlvet.probes.registry import MANUALS
    from rlvet.report.terminal import print_field, print_headed
    from rlvet.report.text import open_console, visible

    if render and gif:
        raise UsageError("Choose either --render or --gif.")
    evidence, console = Evidence.load(file), open_console()
    if (render or gif) and evidence.rule in (*MANUALS, *CHECKS):
        raise UsageError(f"{file} is from `rlvet probe`, which has no episode to show.")
    if gif:
        require_writable(gif)
    if evidence.rule in MANUALS:
        result = replay_probe(file, evidence, target)
    elif evidence.rule in CHECKS:
        result = Replayed(replay_collector(evidence, target))
    else:
        result = run(
            file,
            evidence,
            lambda line: console.print(visible(line)),
            target=target,
            render=render,
            gif=gif,
        )
        if gif:
            console.print(visible(f"Saved {gif}"))
        console.print()
    if result.sighting:
        print_headed(
            console, f"still there [{evidence.rule}]:", "bold red", result.sighting.message
        )
        print_field(console, "at", result.sighting.frames)
        raise typer.Exit(FOUND)
    print_headed(
        console, f"gone [{evidence.rule}]:", "bold green", f"It did not recur. {result.remark}"
    )
    print_field(console, "was", evidence.message)
    print_field(console, "seen", evidence.trace if not evidence.repeatable else ())
