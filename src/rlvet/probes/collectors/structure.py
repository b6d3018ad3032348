"""Checks which steps are stored, how often, and next to what."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, listing, show
from rlvet.probes.collectors.batches import END_FLAGS
from rlvet.probes.collectors.checks import (
    DROPPED,
    MIXED_AGENTS,
    MIXED_ENVIRONMENTS,
    REPEATED,
    Found,
    violation,
)
from rlvet.probes.collectors.log import LoggedStep, StepLog
from rlvet.probes.collectors.matching import MatchedRow

_FLATTENED = (
    "If the batch was flattened or shuffled on purpose, return it from before that, or add "
    '"ordered": False. Return each fragment of an episode as a batch of its own.'
)
_WHOLE = "Store those episodes too, unless they are for evaluation or are filtered out on purpose."
_AT_LIMITS = "Store them too, unless steps at a time limit are left out in place of a bootstrap."
_OVERLAP = 'If the sequences overlap on purpose, mark the rows that are only context with "valid".'


class StructureChecks:
    """One fault can look like three: a row written over another is a repeat, gap and jump."""

    def __init__(self, samples: list[MatchedRow], log: StepLog) -> None:
        self._log, self._samples = log, samples
        self._copies: dict[LoggedStep, list[MatchedRow]] = defaultdict(list)
        for sample in samples:
            if not sample.row.batch.sampled:
                self._copies[sample.taken].append(sample)
        self._repeats = [copies for copies in self._copies.values() if len(copies) > 1]
        self._gaps: list[LoggedStep] = []
        self._absent: list[LoggedStep] = []
        self.unstored_tail = 0
        for steps in log.streams.values() if self._copies else ():
            self._find_gaps(steps)

    def _find_gaps(self, steps: list[LoggedStep]) -> None:
        stored = [one.index for one in steps if one in self._copies]
        if not stored:
            self._absent += steps[:1] if any(one.ends for one in steps) else []
            return
        self.unstored_tail += len(steps) - stored[-1] - 1
        abandoned = False
        for one in reversed(steps[stored[0] :]):
            abandoned = (abandoned or one.cut) and not one.ends and one not in self._copies
            if one not in self._copies and not abandoned and one.index < stored[-1]:
                self._gaps.append(one)

    def faults(self) -> Found:
        jumps = list(self._jumps())
        checks = [last.taken.stamp.confusion(then.taken.stamp) for last, then in jumps]
        check = Counter(checks).most_common(1)[0][0] if jumps else None
        found = dict(self._wrong_labels())
        is_mixed = check in (MIXED_ENVIRONMENTS, MIXED_AGENTS)
        if check and (is_mixed or not (self._repeats or self._gaps)):
            seen = self._jumped(*jumps[checks.index(check)], len(jumps))
            found.setdefault(check, seen)
            if seen.severity is Severity.ERROR:
                return found
        extra = sum(len(copies) - 1 for copies in self._repeats)
        if extra:
            found[REPEATED] = self._repeated()
        if len(self._gaps) > 2 * extra:
            found[DROPPED] = self._dropped()
        elif self._absent and not extra:
            found[DROPPED] = self._never_stored()
        return found

    def _jumps(self) -> Iterator[tuple[MatchedRow, MatchedRow]]:
        """Yield neighbours in time that no boundary parts, and that do not follow one another."""
        by_row = {sample.row: sample for sample in self._samples}
        for last in self._samples:
            then, taken = last.row.after and by_row.get(last.row.after), last.taken
            if not then or taken.ends or then.taken.stamp == taken.stamp.next:
                continue
            if any(map(last.row.values.get, END_FLAGS)) or then.row.values.get("episode_starts"):
                continue
            is_newest = taken is self._log.streams[taken.stamp.stream][-1]
            if is_newest and then.taken.stamp.stream == taken.stamp.stream:
                continue  # A ring buffer's write position.
            is_gap = not taken.cut and self._log.taken[taken.stamp.next] not in self._copies
            if not is_gap or len(self._copies.get(then.taken, ())) > 1:
                yield last, then

    def _wrong_labels(self) -> Iterator[tuple[str, Violation]]:
        firsts: dict[str, MatchedRow] = {}
        name = self._log.name
        for sample in reversed(self._samples):
            firsts[repr(sample.row.batch.episode_id)] = sample
        for sample in self._samples:
            batch, stamp = sample.row.batch, sample.taken.stamp
            first = firsts[repr(batch.episode_id)].taken.stamp._replace(agent=stamp.agent)
            if batch.agent is not None and str(batch.agent) != str(stamp.agent):
                check, owner = MIXED_AGENTS, f"agent {batch.agent}"
            elif batch.episode_id is not None and first[:3] != stamp[:3]:
                check = stamp.confusion(first)
                owner = f"episode {first.episode} of environment {first.env}"
                owner += f", whose id is {show(batch.episode_id)}"
            else:
                continue
            message = f"The sample {name(stamp)}, in {sample.row.place}, is filed under {owner}."
            yield check, violation(message, sample=stamp._asdict(), stored=owner)
            return

    def _jumped(self, last: MatchedRow, then: MatchedRow, times: int) -> Violation:
        name, stamp = self._log.name, last.taken.stamp
        wanted = "a flag that ends the episode" if last.taken.cut else name(stamp.next)
        guessed = last.row.batch.order_guessed and then.taken.stamp.stream != stamp.stream
        return violation(
            f"The sample {name(stamp)} should be followed by {wanted}, but {then.row.place} holds "
            f"{name(then.taken.stamp)}. The order breaks in {count(times, 'place')}.",
            *((Severity.WARNING, _FLATTENED) if guessed else (Severity.ERROR, None)),
            sample=stamp._asdict(),
            expected=wanted,
            stored=name(then.taken.stamp),
        )

    def _repeated(self) -> Violation:
        copies = self._repeats[0]
        stamp = copies[0].taken.stamp
        return violation(
            f"The sample {self._log.name(stamp)} should be stored once, but is stored "
            f"{len(copies):,} times: in {listing((one.row.place for one in copies), 3)}. "
            f"In all, {count(len(self._repeats), 'step')} came back more than once"
            + (f", and {len(self._gaps):,} not at all." if self._gaps else "."),
            *((Severity.WARNING, _OVERLAP) if self._overlap_explains() else (Severity.ERROR, None)),
            sample=stamp._asdict(),
            expected="1 copy",
            stored=f"{len(copies)} copies",
        )

    def _overlap_explains(self) -> bool:
        """Whether each copy of a step is in a batch that starts elsewhere, as windows do."""
        starts: dict[tuple[int, tuple[int, int]], LoggedStep] = {}

        def start_of(sample: MatchedRow) -> LoggedStep:
            return starts.setdefault(
                (sample.row.batch.number, sample.taken.stamp.stream), sample.taken
            )

        for sample in sorted(self._samples, key=lambda sample: sample.taken.index):
            start_of(sample)
        return not self._gaps and all(
            len(set(map(start_of, copies))) == len(copies) for copies in self._repeats
        )

    def _dropped(self) -> Violation:
        gaps, name = self._gaps, self._log.name
        first = min(gaps, key=lambda one: (one.stamp.stream, one.index))
        earlier = self._log.streams[first.stamp.stream][: first.index]
        before = next(self._copies[one][0] for one in reversed(earlier) if one in self._copies)
        held = {one.stamp[:3] for one in self._copies}
        are_whole = held.isdisjoint(one.stamp[:3] for one in gaps)
        patterns = {
            ", each the last of its episode": all(one.ends for one in gaps),
            ", each the first of its episode": all(not one.stamp.step for one in gaps),
            ", all in episodes that are missing whole": are_whole,
        }
        pattern = "".join(words for words, holds in patterns.items() if holds)
        are_at_limits = all(one.at_limit for one in gaps)
        if_meant = _WHOLE if are_whole else _AT_LIMITS if are_at_limits else None
        return violation(
            f"The sample {name(first.stamp)} is in no batch. It should come after "
            f"{name(before.taken.stamp)}, which is in {before.row.place}, and later steps are "
            f"stored. In all, {count(len(gaps), 'step')} went missing{pattern}.",
            Severity.WARNING if if_meant else Severity.ERROR,
            if_meant,
            sample=first.stamp._asdict(),
            expected="1 copy",
            stored="0 copies",
        )

    def _never_stored(self) -> Violation:
        stamp = self._absent[0].stamp
        who = f"Agent {stamp.agent} of environment" if self._log.has_agents else "Environment"
        steps = count(len(self._log.streams[stamp.stream]), "step")
        return violation(
            f"{who} {stamp.env} took {steps}, from {self._log.name(stamp)} on, and none is stored.",
            Severity.WARNING,
            "Store its steps too, unless it is there for evaluation or is not being trained.",
            sample=stamp._asdict(),
            expected=steps,
            stored="0 steps",
        )
