"""Arguments in, exit status out. Heavy imports wait for a command, so that --help is quick."""

import signal
import sys
import traceback
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from rlvet.core.errors import InternalError, UsageError

FOUND, COULD_NOT_RUN, OWN_FAILURE = 1, 2, 3

app = typer.Typer(
    help="Audits reinforcement-learning environments and rewards before you train on them.",
    epilog="Exit status: 0 no errors, 1 errors found, 2 could not run, 3 rlvet's own failure.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_stopped_by = signal.SIGINT


def _option(metavar: str, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=text)


Many = list[str] | None
Kwargs = Annotated[Many, _option("KEY=VALUE", "For the factory: a Python literal, or else text.")]
ResetKwargs = Annotated[Many, _option("KEY=VALUE", "The same, for the options of reset().")]
Seed = Annotated[int, _option("N", "The root seed.")]
JsonPath = Annotated[str | None, _option("PATH", "Write the report here; - is stdout.", "--json")]


@app.command()
def check(
    target: Annotated[
        str, typer.Argument(help="An id, module:id, package.module:attr or file.py:attr.")
    ],
    kwarg: Kwargs = None,
    reset_kwarg: ResetKwargs = None,
    goal: Annotated[
        str | None,
        _option("KEY|FILE.py:FN", "What you really want: a key of info, or a function."),
    ] = None,
    gamma: Annotated[
        str | None, _option("DISCOUNT", "The discount that training will use.")
    ] = None,
    invariant: Annotated[Many, _option("FILE.py:FN", "Your own check on each episode.")] = None,
    policy: Annotated[
        str | None,
        _option(
            "FILE.py:FN|MODEL.zip",
            "A reference policy: a function, or a saved Stable-Baselines3 model. "
            "Loading a model runs code, so give only one that you trust.",
        ),
    ] = None,
    nondeterministic: Annotated[
        bool, typer.Option("--nondeterministic", help="No seed can repeat this environment.")
    ] = False,
    seed: Seed = 0,
    steps: Annotated[str | None, _option("N", "The step budget, shared among the rules.")] = None,
    time: Annotated[str, _option("SECONDS", "A cap on wall-clock time.")] = "60",
    step_timeout: Annotated[str, _option("SECONDS", "When a call counts as hung.")] = "10",
    memory: Annotated[
        str | None, _option("SIZE", "A worker's memory cap, such as 4GB. [default: 2GB of growth]")
    ] = None,
    only: Annotated[Many, _option("NAMES", "Families or rules to run, comma-separated.")] = None,
    ignore: Annotated[Many, _option("NAMES", "Families or rules to leave out.")] = None,
    json_path: JsonPath = None,
    evidence_dir: Annotated[Path, _option("PATH", "Where evidence is saved.")] = Path(".rlvet"),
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
            _write_json(json_path, report.to_dict())
        finally:
            print_report(open_console(stderr=json_path == "-"), report, verbose=verbose)

    _require_writable(json_path)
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
        raise typer.Exit(128 + _stopped_by)
    if report.errors or (strict and (report.warnings or report.verdict is not Status.PASSED)):
        raise typer.Exit(FOUND)


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(help="An evidence file that `rlvet check` saved.")],
    render: Annotated[
        bool, typer.Option("--render", help="Show it in a window, or as text.")
    ] = False,
    gif: Annotated[Path | None, _option("PATH", "Save it as an animation.")] = None,
    target: Annotated[
        str | None, _option("TARGET", "Use this in place of the saved target.")
    ] = None,
) -> None:
    """Run a finding's evidence again. Exits 1 while the fault is there, and 0 once it is fixed.

    This imports and runs the code that the file names, so replay only files that you trust.
    """
    from rlvet.commands.replay import replay as run
    from rlvet.core.evidence import Evidence
    from rlvet.core.files import require_writable
    from rlvet.report.terminal import print_field, print_headed
    from rlvet.report.text import open_console, visible

    if render and gif:
        raise UsageError("Choose either --render or --gif.")
    evidence, console = Evidence.load(file), open_console()
    if gif:
        require_writable(gif)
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


@app.command()
def bench(
    target: Annotated[str, typer.Argument(help="As for check.")] = "rlvet/Ring-v0",
    kwarg: Kwargs = None,
    reset_kwarg: ResetKwargs = None,
    repeats: Annotated[
        int, typer.Option(min=3, max=1000, metavar="N", help="Samples of each.")
    ] = 15,
    seed: Seed = 0,
    json_path: JsonPath = None,
) -> None:
    """Time the reference agents, and an environment's own step and reset."""
    from rlvet.commands import options
    from rlvet.commands.bench import bench as run
    from rlvet.core.settings import Subject
    from rlvet.report.tables import print_bench
    from rlvet.report.text import open_console

    _require_writable(json_path)
    subject = Subject(
        options.reference(target, "target"),
        options.keywords(kwarg or (), "--kwarg"),
        options.keywords(reset_kwarg or (), "--reset-kwarg"),
        directory=str(Path.cwd()),
    )
    result = run(subject, repeats, options.seed(seed))
    _write_json(json_path, result.to_dict())
    if json_path != "-":
        print_bench(open_console(), result)


@app.command()
def rules(
    rule: Annotated[
        str | None, typer.Argument(help="A rule to explain, or a family to list.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", hidden=True)] = False,
) -> None:
    """List the rules, or explain one."""
    from rlvet.commands.rules import print_rules, reference_page
    from rlvet.report.text import open_console

    if markdown:
        sys.stdout.write(reference_page())
    else:
        print_rules(open_console(), rule)


def _require_writable(json_path: str | None) -> None:
    from rlvet.core.files import require_writable

    if json_path not in (None, "-"):
        require_writable(Path(json_path).expanduser())


def _write_json(json_path: str | None, document: dict[str, Any]) -> None:
    from rlvet.core.files import to_text, write_atomically

    if json_path == "-":
        sys.stdout.write(to_text(document))
    elif json_path is not None:
        write_atomically(Path(json_path).expanduser(), to_text(document).encode())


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


def _stop(number: int, _: object) -> NoReturn:
    global _stopped_by
    _stopped_by = signal.Signals(number)
    raise KeyboardInterrupt


def _fail(status: int, message: str) -> NoReturn:
    from rlvet.report.text import open_console, visible

    open_console(stderr=True).print(visible(f"rlvet: {message}"))
    sys.exit(status)


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    words = sys.argv[1:]
    for place, (word, following) in enumerate(zip(words, [*words[1:], "--"], strict=False)):
        if word == "--json" and following.startswith("-") and following != "-":
            words[place] = "--json=-"  # With no path, it means standard output.
    try:
        app(words, prog_name="rlvet")
    except UsageError as error:
        _fail(COULD_NOT_RUN, str(error))
    except Exception as error:
        detail = str(error) if isinstance(error, InternalError) else traceback.format_exc()
        _fail(OWN_FAILURE, f"this is a bug in rlvet, not in your environment.\n{detail}")
