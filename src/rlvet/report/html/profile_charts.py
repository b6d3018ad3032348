"""Chooses what the charts of a profile show."""

from collections.abc import Sequence

from rlvet.core.profile import Distribution, EntryRange, Profile
from rlvet.report.html.geometry import Axis, Sample, Strips
from rlvet.report.profile import brief

_MOST_ROWS = 21


def distributions(profile: Profile) -> list[tuple[str, Strips]]:
    """Return each chart that has anything to show, with its title."""
    rewards = [(f"action {each.name}", each.values) for each in profile.rewards_by_action]
    charts: dict[tuple[str, str], Sequence[tuple[str, Distribution | None]]] = {
        ("Length of episodes", "steps"): [(e.ending, e.lengths) for e in profile.endings],
        ("Last reward", "reward"): [(e.ending, e.last_rewards) for e in profile.endings],
        ("Reward of a step", "reward"): [("any action", profile.rewards), *rewards],
        ("Return", "return"): [(e.name or "ended episodes", e.values) for e in profile.returns],
    }
    return [
        (title, Strips.of(axis, samples))
        for (title, axis), rows in charts.items()
        if (samples := [_sample(name, values) for name, values in rows[:_MOST_ROWS] if values])
    ]


def within_bounds(entry: EntryRange) -> tuple[float, float] | None:
    """Return where its range lies between its bounds, as percentages."""
    lower, upper = entry.lower_bound, entry.upper_bound
    if lower is None or upper is None or not -1e100 < lower < upper < 1e100:
        return None
    axis = Axis("", lower, upper)
    return axis.at(entry.low), axis.at(entry.high)


def _sample(name: str, values: Distribution) -> Sample:
    return Sample(name, values.quantiles, "colour-0", brief(values), values.mean)
