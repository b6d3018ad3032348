"""Arguments in, exit status out. Heavy imports wait for a command, so that --help is quick."""

import gc
import os
import sys
import traceback
from typing import Annotated, NoReturn

import typer

from rlvet.cli import bench, check, compare, grpo, probe, replay, report, rules, signals, stale
from rlvet.cli.shared import COULD_NOT_RUN, OWN_FAILURE
from rlvet.core.errors import NEEDS_POSIX, InternalError, UsageError
from rlvet.core.threads import IDLE_THREADS_SLEEP

app = typer.Typer(
    help="Audits reinforcement-learning environments and rewards before you train on them.",
    epilog="Exit status: 0 no errors, 1 errors found, 2 could not run, 3 rlvet's own failure.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(check.check)
app.command()(compare.compare)
app.command()(replay.replay)
app.command()(report.report)
app.command()(probe.probe)
app.command()(grpo.grpo)
app.command()(bench.bench)
app.command()(rules.rules)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rlvet {version('rlvet')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


def _fail(status: int, message: str) -> NoReturn:
    from rlvet.report.text import open_console, visible

    stale.replace_stale_reports(message)
    open_console(stderr=True).print(visible(f"rlvet: {message}"))
    sys.exit(status)


def main() -> None:
    if sys.platform == "win32":
        _fail(COULD_NOT_RUN, NEEDS_POSIX)
    signals.install()
    os.environ.update(IDLE_THREADS_SLEEP | dict(os.environ))
    gc.set_threshold(50_000)  # The imports leave little garbage, and searching them is slow.
    words = sys.argv[1:]
    for place, (word, following) in enumerate(zip(words, [*words[1:], "--"], strict=False)):
        if word in stale.FLAGS and following[:1] == "-" and following != "-":
            words[place] = f"{word}=-"  # With no path, it means standard output.
    stale.expect_reports(words)
    try:
        app(words, prog_name="rlvet")
    except SystemExit as ending:
        if ending.code:  # Such as Typer's, for an option that it does not know.
            stale.replace_stale_reports(f"The command ended with status {ending.code}.")
        raise
    except UsageError as error:
        _fail(COULD_NOT_RUN, str(error))
    except Exception as error:
        detail = str(error) if isinstance(error, InternalError) else traceback.format_exc()
        _fail(OWN_FAILURE, f"this is a bug in rlvet, not in your environment.\n{detail}")
