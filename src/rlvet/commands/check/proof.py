"""Shrinks each sighting, and replays it before it is reported."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from time import monotonic

from rlvet.commands.check.ledger import Ledger
from rlvet.commands.retrial import retry
from rlvet.core.episode import FaultKind
from rlvet.core.settings import Limits
from rlvet.core.trial import Severity, Sighting, Trial
from rlvet.rollout.shrink import shrink
from rlvet.rollout.traits import Traits
from rlvet.rules.rule import Rule, Stage
from rlvet.runtime.crew import Crew

_ATTEMPTS, _SLOW_ATTEMPTS = 300, 4
_FATAL_ATTEMPTS = {FaultKind.DIED: 16, FaultKind.HUNG: 4, FaultKind.OUT_OF_MEMORY: 0}
_SHRINKING_STEPS = 60_000
_FLAKY_TRIES, _FLAKY_STREAK = 10, 3


@dataclass(frozen=True)
class Proof:
    sighting: Sighting
    recurred: bool | None = None  # None if it was not replayed.
    shrunk_from: int | None = None


def is_certain_without_recurring(rule: Rule, cause: str, traits: Traits, ledger: Ledger) -> bool:
    """A value that was returned is a fact. A failed call or a difference may have another cause."""
    if rule.fault in (FaultKind.RAISED, FaultKind.DIED):
        return ledger.times_seen[rule.name, cause] > 1 or not traits.repeatable
    if rule.fault is FaultKind.OUT_OF_MEMORY:  # A leak takes more than one instance's episodes.
        return ledger.has_failed("memory-growth")
    return not rule.study.compares and rule.fault is not FaultKind.HUNG


@dataclass
class Prover:
    crew: Crew
    traits: Traits
    limits: Limits
    hasty: Limits  # With a short timeout, for trying out simpler forms of a known hang.

    def prove(self, rule: Rule, sighting: Sighting, seconds: float) -> Proof:
        """Shrinking gets most of `seconds`. One replay is always tried."""
        trial, shrink_until = sighting.trial, monotonic() + 0.6 * seconds
        if trial is None or (sighting.severity is Severity.NOTE and not rule.shrinks):
            return Proof(sighting)
        if rule.study.confirms_itself and not rule.recheck:
            return Proof(sighting)
        tries, seconds = self._tries(rule), max(seconds, 3.0)
        candidates = [trial]
        if sighting.earlier:  # Some faults need the instance to have been used.
            candidates.append(replace(trial, episodes=(*sighting.earlier, *trial.episodes)))
        for place, candidate in enumerate([*candidates, candidates[-1]]):
            if place == len(candidates):  # What the fault needs may be used up in this process.
                if not self.traits.starts_quickly:
                    break
                self.crew.dismiss()
            first = self._see(rule, sighting, candidate, tries, seconds, self.hasty)
            if isinstance(first, str):
                return Proof(sighting)
            if first:
                return self._simplified(
                    rule, sighting, first, candidate, tries, shrink_until, seconds
                )
        return Proof(sighting, recurred=False)

    def needs_an_early_reset(self, rule: Rule, proof: Proof, seconds: float) -> bool:
        """Whether the fault goes when each episode is played to its end, as a trainer plays it."""
        traits, sighting = self.traits, proof.sighting
        if not (proof.recurred and rule.shrinks and sighting.trial and sighting.trial.episodes):
            return False
        if traits.finishes_episodes or not traits.episode_length:
            return False
        *earlier, last = sighting.trial.episodes
        # Playing on would change what an unseeded reset draws.
        if sighting.severity is Severity.NOTE or last.seed is None:
            return False
        if not (earlier if rule.scan else rule.study.stage is Stage.REPEATABILITY):
            return False
        finishing = replace(self, traits=replace(traits, finishes_episodes=True))
        tries = self._tries(rule)
        return not finishing._see(rule, sighting, sighting.trial, tries, seconds, self.hasty)

    def _tries(self, rule: Rule) -> int:
        flaky = rule.flaky or not self.traits.repeatable
        return _FLAKY_TRIES if flaky and rule.shrinks and rule.fault not in _FATAL_ATTEMPTS else 1

    def _simplified(
        self,
        rule: Rule,
        sighting: Sighting,
        again: Sighting,
        trial: Trial,
        tries: int,
        until: float,
        seconds: float,
    ) -> Proof:
        whole = replace(
            again if rule.shrinks else sighting, trial=trial, severity=sighting.severity
        )
        if not rule.shrinks or self.traits.nondeterministic:
            return Proof(whole, recurred=True)
        attempts, last_step = count(), self.crew.steps + _SHRINKING_STEPS
        most = _FATAL_ATTEMPTS.get(rule.fault, _ATTEMPTS) if rule.fault else _ATTEMPTS
        if rule.study.needs_new_instance and not self.traits.rebuilds_quickly:
            most = _SLOW_ATTEMPTS

        def may_go_on() -> bool:
            return next(attempts) < most and monotonic() < until and self.crew.steps < last_step

        streak = _FLAKY_STREAK if tries > 1 else 1
        # A process for each attempt would be slow. The simplest one is then tried in a new one.
        in_one_process = replace(rule, study=replace(rule.study, needs_new_process=False))
        attempt = self._attempt(in_one_process, sighting, streak, seconds)
        simplest = shrink(whole, attempt, self.traits.calmest_action, may_go_on)
        assert simplest.trial
        if sighting.severity is Severity.ERROR and self.traits.starts_quickly:
            self.crew.dismiss()  # As `rlvet replay` will run it: with nothing left in the process.
        final = self._see(rule, sighting, simplest.trial, tries, seconds, self.limits)
        if isinstance(final, Sighting):
            shown = replace(final, trial=simplest.trial, severity=sighting.severity)
            shorter = (sighting.step or 0) > (shown.step or 0)
            return Proof(shown, recurred=True, shrunk_from=sighting.step if shorter else None)
        if isinstance(final, str) or simplest is whole:
            return Proof(whole, recurred=isinstance(final, str))
        self.crew.dismiss()
        return Proof(whole, bool(self._see(rule, sighting, trial, tries, seconds, self.limits)))

    def _attempt(
        self, rule: Rule, like: Sighting, streak: int, seconds: float
    ) -> Callable[[Trial], Sighting | None]:
        def attempt(trial: Trial) -> Sighting | None:
            seen = None
            for _ in range(streak):
                seen = self._see(rule, like, trial, 1, seconds, self.hasty)
                if not isinstance(seen, Sighting):
                    return None
            assert isinstance(seen, Sighting)
            if rule.scan and seen.trial:  # Keep the earlier episodes that the fault needed.
                history = (*seen.earlier, *seen.trial.episodes)[-len(trial.episodes) :]
                return replace(seen, trial=replace(trial, episodes=history))
            return seen

        return attempt

    def _see(
        self, rule: Rule, like: Sighting, trial: Trial, tries: int, seconds: float, limits: Limits
    ) -> Sighting | str | None:
        """Return a sighting with the same cause and as serious, or why nothing could be told."""
        assert like.severity
        for _ in range(tries):
            result = retry(self.crew, rule, trial, self.traits, limits, seconds)
            if isinstance(result, str):
                return result
            for seen in result:
                if (
                    seen.cause == like.cause
                    and (seen.severity or rule.severity).rank <= like.severity.rank
                ):
                    return seen
        return None
