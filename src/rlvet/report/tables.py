"""Writes tables of figures for a terminal."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, pstdev

from rich.console import Console
from rich.text import Text

from rlvet.core.comparison import Comparison
from rlvet.core.pay import PayTable
from rlvet.core.policy_table import PolicyTable
from rlvet.core.report import Baseline, Group
from rlvet.core.timings import Bench, Timing
from rlvet.core.wording import figure, listing, quoted
from rlvet.report import comparison, completions, policies
from rlvet.report.text import visible

_WIDEST_HEADINGS, _EXAMPLE = 45, 40


def print_baselines(console: Console, baselines: Sequence[Baseline]) -> None:
    gamma, horizon = baselines[0].gamma, baselines[0].horizon
    kind = "Mean return" if gamma is None else f"Mean return at discount {gamma:g}"
    console.print(f"{kind} on fresh seeds, in episodes of up to {horizon:,} steps:")
    rows = [
        (
            row.name,
            figure(row.mean),
            f"{figure(row.low)} to {figure(row.high)}",
            f"{row.episodes:,}",
            f"{row.training_steps:,} steps" if row.training_steps else "",
        )
        for row in baselines
    ]
    print_table(console, ("baseline", "return", "95% interval", "episodes", "trained for"), rows)


def print_policies(console: Console, table: PolicyTable) -> None:
    console.print(f"{policies.title(table)}:")
    numbered = [(str(number), row) for number, row in enumerate(table.rows, 1)]
    rows = [(n, *policies.cells(table, row), row.description) for n, row in numbered]
    print_table(console, ("", *policies.headings(table), "policy"), rows, ends_in_text=True)
    if table.terms:
        console.print("Their returns by term, from info:")
        rows = [(n, *policies.term_cells(table, row)) for n, row in numbered]
        print_table(console, ("", *table.terms), rows)


def print_versions(console: Console, compared: Comparison) -> None:
    rows = [
        (comparison.standing(each), *comparison.cells(compared, each), each.description)
        for each in compared.policies
    ]
    if rows:
        print_table(
            console, ("", *comparison.headings(compared), "policy"), rows, ends_in_text=True
        )


def print_groups(console: Console, groups: Sequence[Group]) -> None:
    console.print("Scores by seed. GRPO learns only from the deviation within a row:")
    rows = [
        (
            f"{group.seed}" + (f" (row {group.row})" if group.row else ""),
            f"{len(group.rewards)}",
            *map(figure, (group.mean, group.deviation, min(group.rewards), max(group.rewards))),
        )
        for group in groups
    ]
    means, deviations = [g.mean for g in groups], [g.deviation for g in groups]
    rows.append(("mean", "", figure(fmean(means)), figure(fmean(deviations)), "", ""))
    print_table(console, ("seed", "rollouts", "mean", "deviation", "lowest", "highest"), rows)
    flat = deviations.count(0)
    console.print(
        f"{flat} of {len(groups)} groups ({flat / len(groups):.0%}) have no spread. "
        f"The deviation across seeds is {figure(pstdev(means))}."
    )


def print_pay(console: Console, table: PayTable) -> None:
    if not table.rows:
        return
    # A function's name may be far wider than its figures, so each is numbered.
    headings = completions.headings(table)
    if sum(map(len, headings)) > _WIDEST_HEADINGS:
        headings[:-2] = (f"[{number}]" for number in range(1, len(headings) - 1))
        names = (f"{mark} {term}" for mark, term in zip(headings, table.terms, strict=False))
        console.print(Text(visible(f"  {'  '.join(names)}"), "dim"))
    rows = [
        (row.kind, *completions.cells(row), quoted(row.example, _EXAMPLE)) for row in table.rows
    ]
    print_table(console, ("mean pay for", *headings, "example"), rows, ends_in_text=True)


def print_bench(console: Console, bench: Bench) -> None:
    console.print(
        visible(
            f"One evaluation act plus one step of {bench.target}, over {bench.repeats} repeats:"
        )
    )
    timed = [
        timing
        for timing in (*bench.agents, bench.step, bench.reset)
        if timing and not timing.skipped
    ]
    print_table(console, ("", "microseconds", "95% interval", "per second"), list(map(_row, timed)))
    skipped = defaultdict(list)
    for timing in bench.agents:
        if timing.skipped:
            skipped[" ".join(timing.skipped.replace(timing.name, "It", 1).split())].append(
                timing.name
            )
    for reason, names in skipped.items():
        console.print(Text(visible(f"\nSkipped {listing(names)}.\n{reason}"), "dim"))
    if bench.hours_per_million_steps is not None:
        hours = bench.hours_per_million_steps
        console.print(
            f"\nA million steps, with the resets of random play, take {figure(hours)} hours "
            f"({figure(3600 * hours)} s) in the environment alone."
        )


def _row(timing: Timing) -> tuple[str, ...]:
    mean, low, high = (value or 0.0 for value in (timing.microseconds, timing.low, timing.high))
    name = f"{timing.name}() alone" if timing.name in ("step", "reset") else timing.name
    return name, figure(mean), f"{figure(low)} to {figure(high)}", figure(1e6 / mean)


def print_table(
    console: Console,
    headings: Sequence[str],
    rows: Sequence[Sequence[str]],
    *,
    ends_in_text: bool = False,
) -> None:
    """Text is set left, and the figures right."""
    table = [[visible(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    widths[-1] *= not ends_in_text
    for number, (name, *cells) in enumerate(table):
        line = "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        console.print(Text(f"  {line}".rstrip(), "" if number else "dim"))
