"""Delivers reports: to the terminal, to the files asked for, and as an exit status."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import typer

from rlvet.cli import signals, stale
from rlvet.cli.destinations import require_report_path
from rlvet.cli.shared import COULD_NOT_RUN, FOUND, OWN_FAILURE
from rlvet.core.errors import UsageError
from rlvet.core.files import to_text, write_atomically
from rlvet.core.grpo import GrpoReport
from rlvet.core.outcome import Outcome, to_document
from rlvet.core.report import Report
from rlvet.report.grpo import print_grpo
from rlvet.report.junit import render_junit
from rlvet.report.summary import print_outcome, print_summary
from rlvet.report.terminal import print_cautions
from rlvet.report.text import open_console

_STANDARD_OUTPUT = ("-", "/dev/stdout")


class Outputs:
    """Make one before the work, as it raises UsageError for a path that cannot be written."""

    def __init__(
        self,
        json: str | None = None,
        html: str | None = None,
        junit: str | None = None,
        *,
        verbose: bool = False,
        inputs: Sequence[str | Path] = (),
    ) -> None:
        self._verbose, self._inputs = verbose, inputs
        self._paths: dict[str, Path | None] = {}  # None for standard output.
        # The page is last, since it takes longest to make.
        for flag, text in (("--json", json), ("--junit", junit), ("--html", html)):
            if text is not None:
                self._claim(flag, text)
        self.console = open_console(stderr=None in self._paths.values())

    def _claim(self, flag: str, text: str) -> None:
        if not text.strip():
            raise UsageError(f"{flag} needs a path, or - for standard output.")
        path = None if text in _STANDARD_OUTPUT else require_report_path(flag, text, self._inputs)
        if other := self._flag_for(path):
            place = path or "standard output"
            raise UsageError(f"{other} and {flag} would both write to {place}. Give each its own.")
        self._paths[flag] = path

    def _flag_for(self, path: Path | None) -> str | None:
        """Return the option that will write to this path, if any."""
        taken = {(other and other.resolve()): flag for flag, other in self._paths.items()}
        return taken.get(path and path.resolve())

    def deliver(self, report: Report, *, strict: bool = False) -> NoReturn:
        """Write and print one report, and exit."""
        self.finish([Outcome(report.target, report, strict=strict)])

    def show(self, outcome: Outcome) -> None:
        """Print one of several outcomes, as soon as it is known."""
        print_outcome(self.console, outcome, verbose=self._verbose)
        self.console.print()

    def finish(self, outcomes: Sequence[Outcome]) -> NoReturn:
        """Write the files, print a lone outcome or the summary of several, and exit."""
        with signals.held():
            try:
                self._write(lambda flag: rendered(flag, outcomes))
            finally:
                if len(outcomes) == 1:
                    print_outcome(self.console, outcomes[0], verbose=self._verbose)
                else:
                    print_summary(self.console, outcomes)
        raise typer.Exit(_exit_status(outcomes))

    def deliver_grpo(self, report: GrpoReport, *, strict: bool) -> NoReturn:
        """As `deliver`, with the step's measurements. Raises UsageError if it could not finish."""
        outcome = Outcome(report.target, report.to_report(), report.failure, strict=strict)
        with signals.held():
            try:
                self._write(lambda flag: _encoded(_render_grpo(flag, report, outcome)))
            finally:
                print_cautions(self.console, report.cautions)
                print_grpo(self.console, report)
        if report.failure:
            raise UsageError(report.failure)
        raise typer.Exit(signals.exit_status() if report.interrupted else _exit_status([outcome]))

    def _write(self, render: Callable[[str], bytes]) -> None:
        """`render` gives the content for a flag."""
        stale.delivered()
        failures = []
        for flag, path in self._paths.items():
            content = render(flag)
            try:
                if path:
                    write_atomically(path, content)
                else:
                    sys.stdout.buffer.write(content)
            except UsageError as error:  # The other files may still be written.
                failures.append(str(error))
        if failures:
            raise UsageError("\n".join(failures))


def rendered(flag: str, outcomes: Sequence[Outcome]) -> bytes:
    return _encoded(_RENDERERS[flag](outcomes))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _render_grpo(flag: str, report: GrpoReport, outcome: Outcome) -> str:
    if flag == "--json":
        return to_text(report.to_dict())
    if flag == "--html":
        from rlvet.report.html import render_grpo_page

        return render_grpo_page(report)
    return render_junit([outcome])


def _exit_status(outcomes: Sequence[Outcome]) -> int:
    if signals.received():
        return signals.exit_status()
    if any(outcome.own_failure for outcome in outcomes):
        return OWN_FAILURE
    if any(outcome.problem for outcome in outcomes):
        return COULD_NOT_RUN
    return FOUND if any(outcome.fails for outcome in outcomes) else 0


def _render_html(outcomes: Sequence[Outcome]) -> str:
    from rlvet.report.html import render_page

    def titled(outcome: Outcome) -> Report:
        if outcome.report:
            return replace(outcome.report, target=outcome.name)
        return Report(f"{outcome.name} (not run)", (), (), 0, 0, 0.0, cut_short=outcome.problem)

    return render_page([titled(outcome) for outcome in outcomes])


_RENDERERS: dict[str, Callable[[Sequence[Outcome]], str]] = {
    "--json": lambda outcomes: to_text(to_document(outcomes)),
    "--junit": render_junit,
    "--html": _render_html,
}
