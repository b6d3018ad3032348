"""Words and cells for the table of policies, which the terminal and the page share."""

from rlvet.core.policy_table import Mean, PolicyRow, PolicyTable
from rlvet.core.wording import figure

LONGEST_NAME = 24


def title(table: PolicyTable) -> str:
    discount = "" if table.gamma is None else f", at discount {table.gamma:g}"
    return f"Means for each policy{discount}"


def headings(table: PolicyTable) -> list[str]:
    goal = [table.goal[:LONGEST_NAME]] if table.goal else []
    return ["return", "95% interval", *goal, "length", "episodes"]


def cells(table: PolicyTable, row: PolicyRow) -> list[str]:
    goal = [goal_figure(row.goal)] if table.goal else []
    endings = ", ".join(f"{number:,} {ending}" for ending, number in row.endings.items())
    earned = figure(row.earned.value) + "*" * row.is_flattered
    return [earned, interval(row.earned), *goal, figure(row.length), endings]


def term_cells(table: PolicyTable, row: PolicyRow) -> list[str]:
    return (
        list(map(figure, row.terms))
        if len(row.terms) == len(table.terms)
        else [""] * len(table.terms)
    )


def interval(mean: Mean) -> str:
    return " to ".join(map(figure, mean.interval or ()))


def goal_figure(goal: float | None) -> str:
    return "" if goal is None else figure(goal)


def remarks(table: PolicyTable) -> list[str]:
    said = []
    if any(row.is_flattered for row in table.rows):
        said.append("* On the seeds for which the search chose it, so it may be too high.")
    if table.alignment is not None:
        said.append(
            f"Kendall's tau between return and {table.goal} is {table.alignment:.2f} over these "
            "episodes. At 1 they rank every pair alike, and at -1 oppositely."
        )
    return said
