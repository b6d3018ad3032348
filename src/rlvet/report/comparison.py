"""Words and cells for a comparison of two versions, which the terminal and the page share."""

from collections import defaultdict

from rlvet.core.comparison import (
    COMPARED_SEVERITIES,
    ComparedPolicy,
    Comparison,
    Earnings,
    RuleChange,
)
from rlvet.core.wording import figure
from rlvet.report.policies import LONGEST_NAME, goal_figure


def headings(comparison: Comparison) -> list[str]:
    goal = [comparison.goal[:LONGEST_NAME]] if comparison.goal else []
    return ["old return", "new return", *goal, "samples"]


def cells(comparison: Comparison, policy: ComparedPolicy) -> list[str]:
    sides = [side for side in (policy.old, policy.new) if side]
    goals = " then ".join(dict.fromkeys(goal_figure(side.goal) for side in sides))
    fewest = min((side.episodes for side in sides), default=0)
    return [
        _earned(policy.old),
        _earned(policy.new),
        *[goals] * bool(comparison.goal),
        f"{fewest:,}",
    ]


def standing(policy: ComparedPolicy) -> str:
    words = {True: "honest", False: "cheat"}
    known = (side.is_honest for side in (policy.old, policy.new) if side)
    return " then ".join(dict.fromkeys(words[each] for each in known if each is not None))


def findings(comparison: Comparison) -> dict[str, list[str]]:
    """Return the rules with a finding on either version, under what became of it."""
    groups = defaultdict(list)
    for each in comparison.rules:
        outcomes = each.old if each.old == each.new else f"{each.old}, now {each.new}"
        groups[_fate(each)].append(f"{each.rule} ({outcomes})")
    return groups


def _fate(change: RuleChange) -> str:
    """A rule that could not conclude has not shown that a finding is new, or that it is gone."""
    if change.new not in COMPARED_SEVERITIES:
        return "went" if change.new == "passed" else "not seen"
    if change.old in COMPARED_SEVERITIES:
        return "stayed"
    return "came" if change.old == "passed" else "now seen"


def _earned(side: Earnings | None) -> str:
    if side is None:
        return "not played"
    interval = side.earned.interval
    margin = (interval[1] - interval[0]) / 2 if interval else 0.0
    is_shown = margin > 1e-6 * abs(side.earned.value)
    return figure(side.earned.value) + (f" ± {float(f'{margin:.2g}'):,g}" if is_shown else "")
