"""Explains wrong values: for each key, whose value was stored in place of the right one?"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, show
from rlvet.probes.collectors.batches import END_FLAGS, FLAGS, OBSERVATIONS
from rlvet.probes.collectors.checks import ALTERED, MIXED_EPISODES, SHIFTED, Found, violation
from rlvet.probes.collectors.log import LoggedStep, StepLog
from rlvet.probes.collectors.matching import NAMING, MatchedRow, RowMatcher, agrees, expected

Explained = tuple[str, Violation]
Relative = Callable[[LoggedStep], LoggedStep | None]
_FEWEST_FOR_A_PATTERN = 4


def wrong_values(samples: list[MatchedRow], matcher: RowMatcher) -> Found:
    found: Found = {}
    for key in (*NAMING, "actions", *FLAGS):
        wrong = [sample for sample in samples if key in sample.wrong]
        if not wrong:
            continue
        fault = _WrongValues(key, wrong, [one for one in samples if key in one.row.values], matcher)
        if key == "next_observations" and (n_step := fault.as_n_step()):
            return {ALTERED: n_step}
        check, seen = fault.by_source() if key in NAMING else fault.by_pattern()
        # A few wrong flags or actions come with most other faults.
        has_error = any(one.severity is Severity.ERROR for one in found.values())
        if key not in NAMING and check == ALTERED and has_error:
            continue
        if check not in found or _rank(seen) < _rank(found[check]):
            found[check] = seen
    return found


def _rank(seen: Violation) -> int:
    return (seen.severity or Severity.ERROR).rank


class _WrongValues:
    def __init__(
        self, key: str, wrong: list[MatchedRow], samples: list[MatchedRow], matcher: RowMatcher
    ) -> None:
        self.key, self.wrong, self.samples, self.matcher = key, wrong, samples, matcher
        self.log = matcher.log

    def by_source(self) -> Explained:
        """Each wrong value says where it came from, and the commonest kind of place wins."""
        sources = [self.matcher.source(self.key, one.row.values[self.key]) for one in self.wrong]
        checks = [
            one.taken.stamp.confusion(source) if source else ALTERED
            for one, source in zip(self.wrong, sources, strict=True)
        ]
        check = Counter(checks).most_common(1)[0][0]
        sample, source = self.wrong[checks.index(check)], sources[checks.index(check)]
        if source:
            return check, self._seen(sample, f"which belongs to {self.log.name(source)}")
        seen = self._seen(sample, "which no step gave")
        if self.key != "rewards" or not any(one.row.values["rewards"] for one in self.wrong):
            return check, seen
        if all(one.taken.bootstrap is not None for one in self.wrong):
            fix = "At a time limit, add the discounted value of the episode's final observation."
            remark = f"not {show(sample.taken.reward)} plus its time-limit bootstrap"
            return check, replace(self._seen(sample, remark), fix=fix)
        if all(one.taken.at_limit for one in self.wrong):
            advice = (
                ' All are at time limits. If that is a bootstrap, give "bootstrap" to check it.'
            )
            return check, replace(seen, message=seen.message + advice, severity=Severity.NOTE)
        if len(self.wrong) > len(self.samples) / 2:
            return check, _perhaps(seen, "If rewards are scaled on purpose, turn that off here.")
        return check, seen

    def as_n_step(self) -> Violation | None:
        """An n-step buffer stores the observation n steps on, with the rewards up to it summed."""
        summed = list(filter(self._is_summed, self.wrong))
        if len(summed) <= len(self.wrong) / 2:
            return None
        seen = self._seen(summed[0], "with a reward that no one step gave, as in an n-step return")
        return _perhaps(seen, "If that is intended, set n to 1 here, so that steps can be matched.")

    def _is_summed(self, sample: MatchedRow) -> bool:
        values, own = sample.row.values, sample.taken.stamp.next
        stored = self.log.stamp(values["next_observations"])
        if not stored or stored[:3] != own[:3] or stored.step <= own.step:
            return False
        return "rewards" in values and not self.matcher.source("rewards", values["rewards"])

    def by_pattern(self) -> Explained:
        """One action or flag could be anyone's, so look for a relative whose whole series fits."""
        key, first = self.key, self.wrong[0]
        if key in END_FLAGS and all(map(_is_limit_as_termination, self.wrong)):
            seen = self._seen(first, "so a time limit is stored as a termination")
            fix = "Store `terminated` alone as the flag that stops bootstrapping."
            return ALTERED, _perhaps(seen, f"{fix} Ignore this if the limit is part of the task.")
        stream = Counter(one.taken.stamp.stream for one in self.wrong).most_common(1)[0][0]
        own = [one for one in self.samples if one.taken.stamp.stream == stream]
        wrong = [one for one in own if key in one.wrong]
        relative = min(_relatives(self.log, stream), key=partial(self._misfits, own))
        # A flag that is never set fits any relative whose own are rare.
        wrong = wrong if key not in FLAGS or any(one.row.values[key] for one in wrong) else []
        if len(wrong) >= max(_FEWEST_FOR_A_PATTERN, 3 * self._misfits(own, relative)):
            for one in wrong:
                if (other := relative(one.taken)) and agrees(one.row, key, other):
                    mine, theirs = one.taken.stamp, other.stamp
                    check = SHIFTED if theirs.stream == stream else mine.confusion(theirs)
                    return check, self._seen(one, f"which belongs to {self.log.name(theirs)}")
        if key in FLAGS and (lost := next(filter(self._loses_boundary, self.wrong), None)):
            return MIXED_EPISODES, self._seen(lost, "so two episodes run together")
        seen = self._seen(first, "")
        if key == "actions" and self.log.is_continuous:
            return ALTERED, _perhaps(seen, "If actions are squashed on purpose, return those sent.")
        return ALTERED, seen

    def _misfits(self, samples: list[MatchedRow], relative: Relative) -> int:
        return sum(
            not agrees(one.row, self.key, relative(one.taken) or one.taken) for one in samples
        )

    def _loses_boundary(self, sample: MatchedRow) -> bool:
        keys = END_FLAGS if self.key in END_FLAGS else (self.key,)
        return not any(sample.row.values.get(key) for key in keys)

    def _seen(self, sample: MatchedRow, remark: str) -> Violation:
        key, stamp = self.key, sample.taken.stamp
        wanted, stored = expected(key, sample.taken), sample.row.values[key]
        wanted, stored = _text(key, wanted), _text(key, stored)
        aside = f", {remark}" if remark else ""
        return violation(
            f'For the sample {self.log.name(stamp)}, "{key}" should hold {wanted}, but '
            f"{sample.row.place} holds {stored}{aside}. "
            f'"{key}" is wrong in {len(self.wrong):,} of {count(len(self.samples), "sample")}.',
            sample=stamp._asdict(),
            key=key,
            expected=wanted,
            stored=stored,
        )


def _text(key: str, value: object) -> str:
    if key in OBSERVATIONS:
        assert isinstance(value, tuple)
        return f"[{', '.join(f'{number:g}' for number in value)}]"
    return str(bool(value)) if key in FLAGS else f"{value:.7g}"


def _perhaps(seen: Violation, fix: str) -> Violation:
    return replace(seen, severity=Severity.WARNING, fix=fix)


def _is_limit_as_termination(sample: MatchedRow) -> bool:
    return sample.taken.at_limit and bool(sample.row.values.get("terminated"))


def _relatives(log: StepLog, stream: tuple[int, int]) -> Iterator[Relative]:
    """Yield each way to find a step that may be mistaken for a given one."""
    by_index = dict(enumerate(log.streams[stream]))
    for shift in (-1, 1, -2, 2):
        yield partial(_shifted, by_index, shift)
    for other, steps in log.streams.items():
        for clock in (0, 1) if other != stream else ():
            yield partial(_simultaneous, {one.ticks[clock]: one for one in steps}, clock)


def _shifted(by_index: dict[int, LoggedStep], shift: int, taken: LoggedStep) -> LoggedStep | None:
    return by_index.get(taken.index + shift)


def _simultaneous(
    by_tick: dict[int, LoggedStep], clock: int, taken: LoggedStep
) -> LoggedStep | None:
    return by_tick.get(taken.ticks[clock])
