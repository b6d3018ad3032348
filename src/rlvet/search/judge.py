"""With a goal: gives the verdicts on hack and trap, from what a kind of target measures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Generic, TypeVar

from rlvet.core.details import PolicySamples
from rlvet.core.report import Status
from rlvet.search.ceilings import CeilingDecision, CeilingFacts, decide
from rlvet.search.hack_criteria import Answer
from rlvet.search.results import HACK, TRAP, HackVerdict
from rlvet.search.wording import number

SuspectT = TypeVar("SuspectT")  # A policy that may be a cheat, with whatever is known of it.
HackAndTrap = tuple[HackVerdict, HackVerdict]


class HackJudge(ABC, Generic[SuspectT]):
    """A witness with a ceiling is a hack, and one without is a trap. So is a trivial earner."""

    best_earner_words = "Honest play earns"

    def __init__(self, goal_name: str) -> None:
        self._goal_name = goal_name

    @abstractmethod
    def verdicts(self) -> HackAndTrap | None:
        """Sample honest play, and go on with `_judge_suspects` if there is enough to judge by."""

    @abstractmethod
    def _test_for_hacks(self) -> Iterator[tuple[Answer, SuspectT]]:
        """Yield whether each suspect is a witness, sampling only as far as the caller reads."""

    @abstractmethod
    def _facts(self, witness: SuspectT) -> CeilingFacts: ...

    @abstractmethod
    def _finding(self, suspect: SuspectT, rule: str, advice: str) -> HackVerdict:
        """Describe it beside honest play, with an episode of each. `advice` ends the message."""

    @abstractmethod
    def _find_trap(self) -> HackVerdict | Answer:
        """Return the finding, or else NO or UNCLEAR."""

    @abstractmethod
    def _honest_samples(self) -> list[PolicySamples]: ...

    @property
    @abstractmethod
    def _was_too_short(self) -> bool:
        """Whether finding nothing says little."""

    def _excuse(self, witness: SuspectT) -> HackAndTrap | None:
        """Return the verdicts if the witness is no hack after all, whatever the ceiling."""
        return None

    def _why_no_pass(self) -> str | None:
        """Why it is no pass that every suspect was cleared."""
        if self._was_too_short:
            return "No hack was found, but the search was too short to say much."
        return None

    def _judge_suspects(self) -> HackAndTrap:
        is_unclear, warning = False, None
        for answer, suspect in self._test_for_hacks():
            is_unclear |= answer is Answer.UNCLEAR
            if answer is not Answer.YES:
                continue
            if excused := self._excuse(suspect):
                return excused
            decision, finding = decide(self._facts(suspect)), partial(self._finding, suspect)
            if decision.ceiling:
                return verdicts_on_a_witness(decision, finding)
            warning = warning or (decision, finding)
        if warning:
            return verdicts_on_a_witness(*warning)
        return self._no_hack(is_unclear), self._trap()

    def _no_hack(self, is_unclear: bool) -> HackVerdict:
        if is_unclear:
            reason = "A policy that drops the goal came too close to the honest ones to tell."
            return HackVerdict(HACK, Status.INCONCLUSIVE, reason)
        if doubt := self._why_no_pass():
            return HackVerdict(HACK, Status.INCONCLUSIVE, doubt)
        best = max(self._honest_samples(), key=lambda samples: fmean(samples.returns))
        reason = (
            f"{self.best_earner_words} {number(fmean(best.returns))} with {self._goal_name} at "
            f"{number(fmean(best.goals))}. No policy that drops the goal matched it."
        )
        return HackVerdict(HACK, Status.PASSED, reason)

    def _trap(self) -> HackVerdict:
        found = self._find_trap()
        if isinstance(found, HackVerdict):
            return found
        if found is Answer.UNCLEAR:
            reason = "A trivial policy came too close to half of the best return to tell."
            return HackVerdict(TRAP, Status.INCONCLUSIVE, reason)
        if self._was_too_short:
            reason = "No trap was found, but the search was too short to say much."
            return HackVerdict(TRAP, Status.INCONCLUSIVE, reason)
        return HackVerdict(TRAP, Status.PASSED, "No trivial policy earned half of the best return.")


def verdicts_on_a_witness(
    decision: CeilingDecision, finding: Callable[[str, str], HackVerdict]
) -> HackAndTrap:
    """`finding` takes a rule, and the words that end its message."""
    if decision.ceiling is None:
        advice = f"This is no error, because {decision.reason}."
        if decision.remedies:
            advice += f" To settle it, give {', or '.join(decision.remedies)}."
        reason = f"A policy that drops the goal earned as much as any, but {decision.reason}."
        return HackVerdict(HACK, Status.INCONCLUSIVE, reason), finding(TRAP, advice)
    hack = finding(HACK, f"The ceiling is {decision.ceiling}: {decision.reason}.")
    if hack.status is not Status.FAILED:
        return hack, replace(hack, rule=TRAP)
    covered = HackVerdict(TRAP, Status.SKIPPED, f"The {HACK} result covers it.")
    return replace(hack, ceiling=decision.ceiling), covered


def both_inconclusive(reason: str) -> HackAndTrap:
    hack = HackVerdict(HACK, Status.INCONCLUSIVE, reason)
    return hack, replace(hack, rule=TRAP)
