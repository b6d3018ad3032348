"""Writes each target's outcome for a terminal, and a closing summary of several."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from rlvet.core.outcome import Outcome
from rlvet.core.report import Report
from rlvet.core.wording import count, listing
from rlvet.report.terminal import print_headed, print_report
from rlvet.report.text import visible

_NOT_RUN = "not run"
_COLOURS = {"passed": "green", "inconclusive": "yellow", "failed": "red", _NOT_RUN: "red"}


def print_heading(console: Console, name: str, place: int, total: int) -> None:
    console.print(Text(f"== {visible(name)} ({place} of {total})\n", "bold"))


def print_outcome(console: Console, outcome: Outcome, *, verbose: bool) -> None:
    if outcome.report:
        if not verbose:
            _print_ignored(console, outcome.report)
        print_report(console, outcome.report, verbose=verbose)
    if outcome.problem:
        label = "rlvet" if outcome.report else _NOT_RUN
        console.print(Text.assemble((f"{label}: ", "bold red"), visible(outcome.problem)))


def print_summary(console: Console, outcomes: Sequence[Outcome]) -> None:
    words = [str(one.report.verdict) if one.report else _NOT_RUN for one in outcomes]
    tally = ", ".join(f"{number} {word}" for word, number in Counter(words).items())
    console.print(Text(f"== {count(len(outcomes), 'target')}: {tally}\n", "bold"))
    for word, outcome in zip(words, outcomes, strict=True):
        label = (word.ljust(max(map(len, words))), f"bold {_COLOURS[word]}")
        console.print(Text.assemble(label, visible(f"  {outcome.name}: {_gist(outcome)}")))


def _gist(outcome: Outcome) -> str:
    if not (report := outcome.report):
        return (outcome.problem or "").partition("\n")[0]
    found = f"{count(len(report.errors), 'error')}, {count(len(report.warnings), 'warning')}"
    if outcome.fails and not report.errors:
        return f"{found}; the run is strict, so this fails it"
    return found


def _print_ignored(console: Console, report: Report) -> None:
    """A pass that rests on leaving rules out should say so."""
    by_reason = defaultdict(list)
    for result in report.rules:
        if result.is_ignored:
            by_reason[result.reason].append(result.rule)
    for reason, names in by_reason.items():
        print_headed(console, "skipped:", "dim", f"{listing(names, 3)}. {reason}")
    if by_reason:
        console.print()
