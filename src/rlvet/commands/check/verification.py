"""Shrinks each violation, and replays it before it is reported."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

from rlvet.commands.check.rule_results import RuleResults
from rlvet.commands.replay_task import retry
from rlvet.core.episode import FaultKind
from rlvet.core.options import Limits
from rlvet.core.reproducer import Reproducer
from rlvet.core.violation import Severity, Violation
from rlvet.rollout.shrink import shrink
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.rule import Rule, Stage
from rlvet.runtime.restarting_worker import RestartingWorker

_ATTEMPTS, _SLOW_ATTEMPTS = 300, 4
_FATAL_ATTEMPTS = {FaultKind.DIED: 16, FaultKind.HUNG: 4, FaultKind.OUT_OF_MEMORY: 0}
_SHRINKING_STEPS = 60_000
_FLAKY_TRIES, _FLAKY_STREAK = 10, 3


def is_certain_without_recurring(
    rule: Rule, cause: str, traits: EnvTraits, results: RuleResults
) -> bool:
    """A value that was returned is a fact. A failed call or a difference may have another cause."""
    if rule.fault in (FaultKind.RAISED, FaultKind.DIED):
        return results.times_seen[rule.name, cause] > 1 or not traits.repeatable
    if rule.fault is FaultKind.OUT_OF_MEMORY:  # A leak takes more than one instance's episodes.
        return results.has_failed("memory-growth")
    return not rule.job.compares and rule.fault is not FaultKind.HUNG


@dataclass
class Verifier:
    worker: RestartingWorker
    traits: EnvTraits
    limits: Limits
    quick_limits: Limits  # With a short timeout, for trying out simpler forms of a known hang.

    def verify(self, rule: Rule, violation: Violation, seconds: float) -> Violation:
        """Shrinking gets most of `seconds`. One replay is always tried."""
        reproducer, shrink_until = violation.reproducer, monotonic() + 0.6 * seconds
        if reproducer is None or (violation.severity is Severity.NOTE and not rule.shrinks):
            return violation
        if rule.job.confirms_itself and not rule.recheck:
            return violation
        tries, seconds = self._tries(rule), max(seconds, 3.0)
        candidates = [reproducer]
        if violation.earlier:  # Some faults need the instance to have been used.
            candidates.append(
                replace(reproducer, episodes=(*violation.earlier, *reproducer.episodes))
            )
        for place, candidate in enumerate([*candidates, candidates[-1]]):
            if place == len(candidates):  # What the fault needs may be used up in this process.
                if not self.traits.starts_quickly:
                    break
                self.worker.end_process()
            first = self._see(rule, violation, candidate, tries, seconds, self.quick_limits)
            if isinstance(first, str):
                return violation
            if first:
                return self._simplified(
                    rule, violation, first, candidate, tries, shrink_until, seconds
                )
        return replace(violation, recurred=False)

    def needs_an_early_reset(self, rule: Rule, violation: Violation, seconds: float) -> bool:
        """Whether the fault goes when each episode is played to its end, as a trainer plays it."""
        traits = self.traits
        if not (
            violation.recurred
            and rule.shrinks
            and violation.reproducer
            and violation.reproducer.episodes
        ):
            return False
        if traits.finishes_episodes or not traits.episode_length:
            return False
        *earlier, last = violation.reproducer.episodes
        # Playing on would change what an unseeded reset draws.
        if violation.severity is Severity.NOTE or last.seed is None:
            return False
        if not (earlier if rule.scan else rule.job.stage is Stage.REPEATABILITY):
            return False
        finishing = replace(self, traits=replace(traits, finishes_episodes=True))
        tries = self._tries(rule)
        return not finishing._see(
            rule, violation, violation.reproducer, tries, seconds, self.quick_limits
        )

    def _tries(self, rule: Rule) -> int:
        flaky = rule.flaky or not self.traits.repeatable
        return _FLAKY_TRIES if flaky and rule.shrinks and rule.fault not in _FATAL_ATTEMPTS else 1

    def _simplified(
        self,
        rule: Rule,
        violation: Violation,
        again: Violation,
        reproducer: Reproducer,
        tries: int,
        until: float,
        seconds: float,
    ) -> Violation:
        whole = replace(
            again if rule.shrinks else violation, reproducer=reproducer, severity=violation.severity
        )
        if not rule.shrinks or self.traits.nondeterministic:
            return replace(whole, recurred=True)
        last_step = self.worker.steps + _SHRINKING_STEPS
        most = _FATAL_ATTEMPTS.get(rule.fault, _ATTEMPTS) if rule.fault else _ATTEMPTS
        if rule.job.needs_new_instance and not self.traits.rebuilds_quickly:
            most = _SLOW_ATTEMPTS

        def may_go_on() -> bool:
            return monotonic() < until and self.worker.steps < last_step

        streak = _FLAKY_STREAK if tries > 1 else 1
        # A process for each attempt would be slow. The simplest one is then tried in a new one.
        in_one_process = replace(rule, job=replace(rule.job, needs_new_process=False))
        attempt = self._attempt(in_one_process, violation, streak, seconds)
        simplest = shrink(whole, attempt, self.traits.no_op_action, most, may_go_on)
        assert simplest.reproducer
        if violation.severity is Severity.ERROR and self.traits.starts_quickly:
            # As `rlvet replay` will run it: with nothing left in the process.
            self.worker.end_process()
        final = self._see(rule, violation, simplest.reproducer, tries, seconds, self.limits)
        if isinstance(final, Violation):
            shown = replace(final, reproducer=simplest.reproducer, severity=violation.severity)
            shorter = (violation.step or 0) > (shown.step or 0)
            return replace(shown, recurred=True, shrunk_from=violation.step if shorter else None)
        if isinstance(final, str) or simplest is whole:
            return replace(whole, recurred=isinstance(final, str))
        self.worker.end_process()
        return replace(
            whole,
            recurred=bool(self._see(rule, violation, reproducer, tries, seconds, self.limits)),
        )

    def _attempt(
        self, rule: Rule, like: Violation, streak: int, seconds: float
    ) -> Callable[[Reproducer], Violation | None]:
        def attempt(reproducer: Reproducer) -> Violation | None:
            seen = None
            for _ in range(streak):
                seen = self._see(rule, like, reproducer, 1, seconds, self.quick_limits)
                if not isinstance(seen, Violation):
                    return None
            assert isinstance(seen, Violation)
            if rule.scan and seen.reproducer:  # Keep the earlier episodes that the fault needed.
                history = (*seen.earlier, *seen.reproducer.episodes)[-len(reproducer.episodes) :]
                return replace(seen, reproducer=replace(reproducer, episodes=history))
            return seen

        return attempt

    def _see(
        self,
        rule: Rule,
        like: Violation,
        reproducer: Reproducer,
        tries: int,
        seconds: float,
        limits: Limits,
    ) -> Violation | str | None:
        """Return a violation with the same cause and as serious, or why nothing could be told."""
        assert like.severity
        for _ in range(tries):
            result = retry(self.worker, rule, reproducer, self.traits, limits, seconds)
            if isinstance(result, str):
                return result
            for seen in result:
                if (
                    seen.cause == like.cause
                    and (seen.severity or rule.severity).rank <= like.severity.rank
                ):
                    return seen
        return None
