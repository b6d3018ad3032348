"""Gathers what the tasks have said into a status for each rule."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rlvet.core.events import Checked, Concluded, Event, Exceeded, Published, Refuted, ViolationSeen
from rlvet.core.report import RuleResult, Status
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count
from rlvet.rollout.play_counts import PlayCounts
from rlvet.rules.registry import all_rules
from rlvet.rules.rule import Rule

_MOST_CAUSES = 3
_NO_ENDING = (
    "No episode could be played to its end. If they do end, raise --time or --steps. If not, "
    "audit it under the time limit that training will use."
)


def _weakness(violation: Violation) -> tuple[int, bool]:
    """Prefer the more serious, and then one that its own seed brings back."""
    assert violation.severity
    scripts = violation.reproducer.episodes if violation.reproducer else ()
    return violation.severity.rank, any(script.seed is None for script in scripts)


class RuleResults:
    def __init__(self, selected: Sequence[Rule], incidental: Sequence[Rule]) -> None:
        """An incidental rule is in the report only if it fails."""
        self._selected, self.reportable = selected, (*selected, *incidental)
        self._inapplicable: dict[str, str] = {}
        self.clear()

    def clear(self) -> None:
        """Forget every event."""
        self._violations: defaultdict[str, dict[str, Violation]] = defaultdict(dict)
        self._conclusions: dict[str, Concluded] = {}
        self._refuted: set[str] = set()
        self._worst: dict[str, Exceeded] = {}
        self.times_seen: Counter[tuple[str, str]] = Counter()  # By rule and cause.
        self._steps = self._episodes = self._ended = 0
        self.published: dict[str, Any] = {}
        self.counts = PlayCounts()

    def set_aside(self, rule: Rule, reason: str) -> None:
        self._inapplicable[rule.name] = reason

    def note(self, event: Event) -> None:
        if isinstance(event, ViolationSeen):
            self._note_violation(all_rules()[event.rule], event.violation)
        elif isinstance(event, Concluded):
            self._conclusions[event.rule] = event
        elif isinstance(event, Refuted):
            self._refuted.add(event.rule)
        elif isinstance(event, Checked):
            self._steps += event.steps
            self._episodes += event.episodes
            self._ended += event.ended
        elif isinstance(event, Exceeded):
            worst = self._worst.get(event.rule, event)
            self._worst[event.rule] = max(worst, event, key=lambda each: each.excess)
        elif isinstance(event, Published):
            self.published |= event.fields
        elif isinstance(event, PlayCounts):
            self.counts.merge(event)

    def violations(self, rule: str) -> list[Violation]:
        """Return the first violation of each cause, at its most serious."""
        if rule in self._refuted or self._is_explained(all_rules()[rule]):
            return []
        return list(self._violations[rule].values())

    def with_worst_excess(self, rule: str, violation: Violation) -> Violation:
        """Shrinking finds the smallest excess over a bound, which understates the fault."""
        if worst := self._worst.get(rule):
            return replace(violation, message=f"{violation.message} {worst.remark}")
        return violation

    def worst_first(self) -> list[tuple[Rule, Violation]]:
        found = [(rule, seen) for rule in self.reportable for seen in self.violations(rule.name)]
        return sorted(found, key=lambda pair: (pair[1].severity or pair[0].severity).rank)

    @property
    def has_episodes_to_replay(self) -> bool:
        serious = (seen for _, seen in self.worst_first() if seen.severity is not Severity.NOTE)
        return any(seen.reproducer and seen.reproducer.episodes for seen in serious)

    def has_failed(self, rule: str) -> bool:
        return any(seen.severity is not Severity.NOTE for seen in self.violations(rule))

    def as_reported(self, unfinished: str) -> tuple[RuleResult, ...]:
        """`unfinished` is the reason to give for a rule that never came to a conclusion."""
        shown = (r for r in self.reportable if r in self._selected or self.has_failed(r.name))
        return tuple(RuleResult(r.name, r.family, *self._status(r, unfinished)) for r in shown)

    def _is_explained(self, rule: Rule) -> bool:
        cause = rule.explained_by
        return bool(cause and (self.has_failed(cause) or self._is_explained(all_rules()[cause])))

    def _note_violation(self, rule: Rule, violation: Violation) -> None:
        severity, by_cause = violation.severity or rule.severity, self._violations[rule.name]
        self.times_seen[rule.name, violation.cause] += 1
        earlier = by_cause.get(violation.cause)
        if earlier is None and len(by_cause) >= _MOST_CAUSES and rule.scan:
            return
        violation = replace(violation, severity=severity)
        by_cause[violation.cause] = min(earlier or violation, violation, key=_weakness)

    def _status(self, rule: Rule, unfinished: str) -> tuple[Status, str]:
        if reason := self._inapplicable.get(rule.name):
            return Status.SKIPPED, reason
        if rule.name in self._refuted:
            return Status.PASSED, "The episodes played rule it out."
        if self._is_explained(rule):
            return Status.SKIPPED, f"It would only show what {rule.explained_by} found."
        if self.has_failed(rule.name):
            return Status.FAILED, "See its finding."
        if rule.scan and rule.name not in self._conclusions:
            checked = f"{count(self._steps, 'step')} of {count(self._episodes, 'episode')}"
            if self._steps < rule.job.enough:
                return Status.INCONCLUSIVE, rule.job.shortfall(self._steps)
            # Where a call fails, that is how an episode ends in training too.
            if self._ended or any(r.fault and self.has_failed(r.name) for r in self.reportable):
                return Status.PASSED, f"No error or warning in {checked}."
            return Status.INCONCLUSIVE, _NO_ENDING
        if self.violations(rule.name):
            return Status.PASSED, "See its note."
        if conclusion := self._conclusions.get(rule.name):
            return conclusion.status, conclusion.reason
        return Status.INCONCLUSIVE, unfinished
