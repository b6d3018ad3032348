"""Writes the result of `rlvet grpo` for a person at a terminal."""

from rich.console import Console

from rlvet.core.grpo import GrpoReport, TrainerSetup
from rlvet.core.wording import listing
from rlvet.report import grpo_words as words
from rlvet.report.tables import print_table
from rlvet.report.terminal import print_field, print_headed, print_headline, print_verdict

_SAMPLE_LINES, _SAMPLE_WIDTH = 8, 88


def print_grpo(console: Console, report: GrpoReport) -> None:
    if report.setup and report.groups:
        _print_measurements(console, report, report.setup)
    for finding in report.findings:
        print_headline(console, finding)
        print_field(console, "fix", finding.fix)
        console.print()
    summary = f"{report.target}: {words.summary(report)}, seed {report.options.seed}."
    print_verdict(console, report.verdict, summary)
    if report.recommendations:
        console.print("\nRecommended configuration:")
    for one in report.recommendations:
        print_headed(console, f"{one.setting} ({words.basis(one)}):", "bold", str(one.value))
        print_field(console, "why", one.reason)


def _print_measurements(console: Console, report: GrpoReport, setup: TrainerSetup) -> None:
    print_headed(console, report.options.model, "bold", words.conditions(report, setup))
    print_field(console, "tools", listing(setup.tools))
    print_field(console, "left out", words.left_out(setup))
    console.print()
    print_table(console, words.GROUP_HEADINGS, words.group_rows(report))
    console.print()
    for label, sentences in words.measurements(report).items():
        print_field(console, label, sentences)
    print_field(console, "best", _opening(words.best_completion(report)))
    console.print()


def _opening(completion: str) -> list[str]:
    lines = [line for line in completion.splitlines() if line.strip()]
    shown = [
        line if len(line) <= _SAMPLE_WIDTH else line[: _SAMPLE_WIDTH - 3] + "..."
        for line in lines[:_SAMPLE_LINES]
    ]
    if len(lines) > _SAMPLE_LINES:
        shown.append("... (--json has every completion)")
    return shown
