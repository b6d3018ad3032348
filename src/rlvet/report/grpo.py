"""Writes the result of `rlvet grpo` for a person at a terminal."""

import statistics

from rich.console import Console

from rlvet.core.grpo import GrpoReport, RolloutGroup, TrainerSetup, Validity
from rlvet.core.report import Status
from rlvet.core.violation import Severity
from rlvet.core.wording import count, figure, listing
from rlvet.report.tables import print_table
from rlvet.report.terminal import print_field, print_headed

_SAMPLE_LINES, _SAMPLE_WIDTH = 8, 88
_COLOURS = {Status.PASSED: "green", Status.FAILED: "red", Status.INCONCLUSIVE: "yellow"}


def print_grpo(console: Console, report: GrpoReport) -> None:
    if report.setup and report.groups:
        _print_setup(console, report, report.setup)
        headings = ("group", "mean reward", "deviation", "lowest", "highest", "valid calls")
        rows = [_row(number, group) for number, group in enumerate(report.groups, 1)]
        print_table(console, (*headings, "truncated"), rows)
        console.print()
        _print_figures(console, report)
        console.print()
    for finding in report.findings:
        colour = "bold red" if finding.severity is Severity.ERROR else "bold yellow"
        print_headed(console, f"{finding.severity}[{finding.rule}]:", colour, finding.message)
        print_field(console, "fix", finding.fix)
        console.print()
    print_headed(
        console, f"{report.verdict}:", f"bold {_COLOURS[report.verdict]}", _summary(report)
    )
    if report.recommendations:
        console.print("\nRecommended configuration:")
    for one in report.recommendations:
        basis = "measured" if one.measured else "rule of thumb"
        print_headed(console, f"{one.setting} ({basis}):", "bold", str(one.value))
        print_field(console, "why", one.reason)


def _print_setup(console: Console, report: GrpoReport, setup: TrainerSetup) -> None:
    options = report.options
    print_headed(
        console,
        options.model,
        "bold",
        f"on {setup.device}, with {options.generations} rollouts a group of at most "
        f"{count(options.max_completion_length, 'token')}, scored by {setup.reward_source}.",
    )
    print_field(console, "tools", listing(setup.tools))
    print_field(console, "left out", [f"{name}: {why}" for name, why in setup.left_out.items()])
    console.print()


def _row(number: int, group: RolloutGroup) -> tuple[str, ...]:
    start = [f"row {group.row}"] * bool(group.row) + [f"seed {group.seed}"] * (
        group.seed is not None
    )
    attempts = [attempt for rollout in group.rollouts for attempt in rollout.attempts]
    valid = sum(attempt.validity is Validity.VALID for attempt in attempts)
    scores = ["-"] * 4
    if rewards := group.rewards:
        scores = [
            *map(figure, (statistics.fmean(rewards), group.spread, min(rewards), max(rewards)))
        ]
    truncated = sum(rollout.truncated for rollout in group.rollouts)
    return (
        ", ".join(start) or str(number),
        *scores,
        f"{valid} of {len(attempts)}",
        f"{truncated} of {len(group.rollouts)}",
    )


def _print_figures(console: Console, report: GrpoReport) -> None:
    figures, update = report.figures, report.update
    rollouts = [rollout for group in report.groups for rollout in group.rollouts]
    calls = "None was attempted."
    if figures.valid_call_share is not None:
        kinds = ", ".join(f"{number} {kind}" for kind, number in figures.attempts.items() if number)
        calls = (
            f"{figures.valid_call_share:.0%} valid ({kinds}). "
            f"{figures.rollouts_with_a_valid_call} of {figures.rollouts} rollouts made a valid one."
        )
    if raised := sum(rollout.raised for rollout in rollouts):
        calls += f" Tools raised in {count(raised, 'call')}."
    print_field(console, "calls", calls)
    print_field(
        console,
        "length",
        f"{figures.truncated_share:.0%} of completions truncated. "
        f"The longest had {count(figures.longest_completion, 'token')}.",
    )
    print_field(
        console,
        "spread",
        f"The mean deviation within a group is {figure(figures.mean_spread or 0.0)}. "
        f"{figures.no_spread_share:.0%} of groups have none.",
    )
    if update:
        norm = "not finite" if update.gradient_norm is None else figure(update.gradient_norm)
        moved = f"{update.weights_moved:.0%} of the weights sampled"
        print_field(console, "gradient", f"Its norm is {norm}, and the step moved {moved}.")
    best = max(
        rollouts, key=lambda one: (one.reward is not None, one.reward or 0, one.attempts != ())
    )
    print_field(console, "best", _opening(best.completion))


def _opening(completion: str) -> list[str]:
    lines = [line for line in completion.splitlines() if line.strip()]
    shown = [
        line if len(line) <= _SAMPLE_WIDTH else line[: _SAMPLE_WIDTH - 3] + "..."
        for line in lines[:_SAMPLE_LINES]
    ]
    return shown + ["... (--json has every completion)"] * (len(lines) > _SAMPLE_LINES)


def _summary(report: GrpoReport) -> str:
    errors = sum(finding.severity is Severity.ERROR for finding in report.findings)
    found = f"{count(errors, 'error')}, {count(len(report.findings) - errors, 'warning')}"
    done = count(len(report.groups), "group")
    if report.update:
        done += f" and one optimiser step of {report.update.seconds:.1f} s"
    else:
        done += f" of {report.options.prompts}, stopped before the optimiser step"
    return f"{report.target}: {found} in {done}, seed {report.options.seed}."
