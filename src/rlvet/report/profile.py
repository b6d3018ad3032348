"""Puts a profile into words, for the terminal and the page alike."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rlvet.core.profile import (
    Distribution,
    EndedEpisodes,
    EntryRange,
    InfoEntry,
    NamedDistribution,
    Profile,
)
from rlvet.core.wording import count, figure

_FEW_VALUES = 3


def heading(profile: Profile) -> str:
    ended = sum(each.lengths.count for each in profile.endings)
    return (
        f"{count(profile.steps, 'step')} of all play. {count(ended, 'episode')} ended, "
        f"and {profile.stopped:,} did not."
    )


def fields(profile: Profile) -> list[tuple[str, list[str], int]]:
    """Return each label with its items, and the most lines that they may take: eleven in all."""
    by_action = profile.rewards_by_action
    differs = len({each.values.quantiles for each in by_action}) > 1
    rows = [
        *((each.ending, [ending(each)], 1) for each in profile.endings[:2]),
        ("reward", [spread(profile.rewards)] if profile.rewards else [], 1),
        (
            "by action",
            _named(by_action) if differs else [],
            3,
        ),  # Only for a lone agent, who has one return.
        ("return", _named(profile.returns), 2),
        ("observed", list(_runs(profile.observations)), 3),
        ("info", [info(each) for each in profile.info], 1),
    ]
    return [row for row in rows if row[1]]


def ending(ended: EndedEpisodes) -> str:
    lengths = ended.lengths
    words = f"{count(lengths.count, 'episode')} of {_range(lengths.low, lengths.high)} "
    words += "step" if lengths.high == 1 else "steps"
    words += f" (median {figure(lengths.median)})" if lengths.low < lengths.high else ""
    return words + (f"; last reward {brief(ended.last_rewards)}" if ended.last_rewards else "")


def brief(values: Distribution) -> str:
    """The values themselves if they are few, and otherwise their range and mean."""
    if values.low == values.high:
        return figure(values.low)
    if len(values.commonest) <= _FEW_VALUES and _are_all_listed(values):
        return _with_shares(values.commonest)
    return f"{_range(values.low, values.high)} (mean {figure(values.mean)})"


def spread(values: Distribution) -> str:
    if values.low == values.high:
        return f"always {figure(values.low)}"
    if _are_all_listed(values):
        return _with_shares(values.commonest)
    commonest = f"; commonest {_with_shares(values.commonest)}" if values.commonest else ""
    return brief(values) + commonest


def _runs(entries: Iterable[EntryRange]) -> Iterator[str]:
    """Neighbours whose figures are the same share an item."""
    for words, run in groupby(entries, _range_in_bounds):
        first, *rest = (each.name.replace("observation[", "[", 1) for each in run)
        last = rest[-1].removeprefix(first.rpartition("[")[0]) if rest else ""
        yield f"{first}..{last} {words}" if last else f"{first} {words}"


def _range_in_bounds(each: EntryRange) -> str:
    is_unbounded = each.lower_bound is None and each.upper_bound is None
    return _range(each.low, each.high) + ("" if is_unbounded else f" in {bounds_of(each)}")


def bounds_of(each: EntryRange) -> str:
    lower = "-inf" if each.lower_bound is None else figure(each.lower_bound)
    return f"[{lower}, {'inf' if each.upper_bound is None else figure(each.upper_bound)}]"


def info(each: InfoEntry) -> str:
    return f"{each.name} {info_values(each)}"


def info_values(each: InfoEntry) -> str:
    if each.low is None or each.high is None:
        return f"({each.type})"
    if each.type == "flag":
        return " or ".join(dict.fromkeys(str(bool(end)) for end in (each.low, each.high)))
    return _range(each.low, each.high)


def packed(items: Sequence[str], width: int, most_lines: int) -> list[str]:
    """Fill lines with as many items as fit, and say how many more there are."""
    lines, left = [[items[0]]], list(reversed(items[1:]))
    while left:
        if len("; ".join([*lines[-1], left[-1]])) <= width:
            lines[-1].append(left.pop())
        elif len(lines) < most_lines:
            lines.append([left.pop()])
        else:
            while (
                len(lines[-1]) > 1 and len("; ".join([*lines[-1], f"{len(left):,} more"])) > width
            ):
                left.append(lines[-1].pop())
            lines[-1].append(f"{len(left):,} more")
            break
    return ["; ".join(line) for line in lines]


def _named(distributions: Iterable[NamedDistribution]) -> list[str]:
    return [f"{each.name}: {brief(each.values)}".removeprefix(": ") for each in distributions]


def _are_all_listed(values: Distribution) -> bool:
    return sum(share for _, share in values.commonest) > 1 - 1e-9


def _with_shares(commonest: Iterable[tuple[float, float]]) -> str:
    return ", ".join(f"{figure(value)} ({_percent(share)})" for value, share in commonest)


def _percent(share: float) -> str:
    return "<1%" if share < 0.005 else ">99%" if share > 0.995 else f"{share:.0%}"


def _range(low: float, high: float) -> str:
    return figure(low) if low == high else f"{figure(low)} to {figure(high)}"
