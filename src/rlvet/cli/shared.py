"""Options and outputs that several commands have."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from rlvet.cli import stale

FOUND, COULD_NOT_RUN, OWN_FAILURE = 1, 2, 3
# A flag that is repeated is singular, and its keyword plural.
_KEYWORDS = {
    "kwarg": "kwargs",
    "reset_kwarg": "reset_kwargs",
    "invariant": "invariants",
    "skip_tool": "skip_tools",
    "allow_tool": "allow_tools",
    "json_path": "json",
    "html_path": "html",
    "junit_path": "junit",
}


def option(metavar: str, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=text)


Many = list[str] | None
Kwargs = Annotated[Many, option("KEY=VALUE", "For the factory: a Python literal, or else text.")]
ResetKwargs = Annotated[Many, option("KEY=VALUE", "The same, for the options of reset().")]
Seed = Annotated[int, option("N", "The root seed.")]
JsonPath = Annotated[str | None, option("PATH", "Write the report here; - is stdout.", "--json")]
HtmlPath = Annotated[str | None, option("PATH", "The same, as one web page.", "--html")]
JunitPath = Annotated[str | None, option("PATH", "The same, as JUnit XML for CI.", "--junit")]
AllowWrite = Annotated[Many, option("PATH", "Let the code under test really change this.")]
Unprotected = Annotated[
    bool | None,
    typer.Option("--unprotected", help="Call tools even where your files cannot be guarded."),
]
STRICT_HELP = "Exit 1 on a warning or an inconclusive verdict too."
Strict = Annotated[bool, typer.Option("--strict", help=STRICT_HELP)]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Say what every rule tried.")]


def given_options(context: typer.Context) -> dict[str, Any]:
    """Return the options that were typed, under the keywords that `rlvet.check()` has for them."""
    from rlvet.commands import parsing

    given = {
        _KEYWORDS.get(name, name): value
        for name, value in context.params.items()
        if value is not None and value != ()
    }
    given["kwargs"] = parsing.keywords(given.get("kwargs", ()), "--kwarg")
    given["reset_kwargs"] = parsing.keywords(given.get("reset_kwargs", ()), "--reset-kwarg")
    return given


def require_output(json_path: str | None, *inputs: str | None) -> None:
    from rlvet.cli.destinations import require_report_path

    if json_path not in (None, "-"):
        require_report_path("--json", json_path, filter(None, inputs))


def write_json(json_path: str | None, document: dict[str, Any]) -> None:
    from rlvet.core.files import to_text, write_atomically

    stale.delivered()
    if json_path == "-":
        sys.stdout.write(to_text(document))
    elif json_path is not None:
        write_atomically(Path(json_path).expanduser(), to_text(document).encode())
