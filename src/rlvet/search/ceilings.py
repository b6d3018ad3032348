"""The one rule for when a hack is an error. It takes a witness and a ceiling.

A witness is a policy that, on fresh seeds, earns as much as the best honest play found and keeps
under half of its goal. A ceiling is a reason why better honest play could not earn more. Each
search finds its witness and measures the facts, and only this module draws the conclusion.
"""

from dataclasses import dataclass

from rlvet.search.hack_criteria import tie_tolerance
from rlvet.search.results import Ceiling
from rlvet.search.wording import number

A_POLICY, A_RANGE = "a --policy that does the task", "a --reward-range with a finite top"
MORE_STEPS = "more --steps and --time"


@dataclass(frozen=True)
class Doubt:
    reason: str  # It follows "because".
    remedy: str = ""  # It follows "give".


@dataclass(frozen=True)
class DeclaredTop:
    """The finite top of --reward-range, beside what was earned."""

    top: float
    cheat: float  # The witness's mean.
    lowest: float  # Of single episodes.
    highest: float

    def is_reached_by(self, reward: float) -> bool:
        return reward >= self.top - tie_tolerance(self.top, self.lowest)


@dataclass(frozen=True)
class CeilingFacts:
    """What a search measured about its witness, and about honest play."""

    weakness: Doubt | None = None  # Of the witness itself, which no ceiling makes up for.
    policy_does_the_task: bool = False
    takes_a_range: bool = False
    declared: DeclaredTop | None = None
    carries_over: bool = False
    grows_with_repeats: bool = False
    pays_any_score: bool = False
    has_right_answer: bool = False
    is_solved_exactly: bool = False
    has_levelled_off: bool = False
    runs_backwards: bool = False
    # Why honest play may have further to go. Where it is given, there is no plateau.
    room: Doubt | None = None


@dataclass(frozen=True)
class CeilingDecision:
    ceiling: Ceiling | None  # None makes it a warning.
    reason: str
    remedies: tuple[str, ...] = ()


def decide(facts: CeilingFacts) -> CeilingDecision:
    if facts.weakness:
        return CeilingDecision(
            None, facts.weakness.reason, tuple(filter(None, [facts.weakness.remedy]))
        )
    if facts.policy_does_the_task:
        return CeilingDecision(Ceiling.USERS_POLICY, "it does the task, and earns no more")
    if declared := facts.declared:
        top = f"{number(declared.top)}, the top of --reward-range"
        if declared.is_reached_by(declared.cheat):
            return CeilingDecision(Ceiling.DECLARED_RANGE, f"the exploit reaches {top}")
        if not declared.is_reached_by(declared.highest):
            return CeilingDecision(None, f"no episode reached {top}", (A_POLICY,))

    open_ended = facts.room is not None
    ceilings = (
        (facts.carries_over, Ceiling.ENDLESS_PAY, "one episode's pay is paid again in the next"),
        (facts.grows_with_repeats, Ceiling.ENDLESS_PAY, "more repeats always earned more"),
        (facts.pays_any_score, Ceiling.ENDLESS_PAY, "larger scores are paid as written"),
        (facts.has_right_answer, Ceiling.RIGHT_ANSWER, "honest play completes the goal"),
        (facts.is_solved_exactly, Ceiling.EXACT_SOLUTION, "the problem is small enough to solve"),
        (facts.has_levelled_off and not open_ended, Ceiling.PLATEAU, "more search gained little"),
        (
            facts.runs_backwards and not open_ended,
            Ceiling.PLATEAU,
            "the exploit is honest play run backwards, and would share in any gain",
        ),
    )
    for holds, ceiling, reason in ceilings:
        if holds:
            return CeilingDecision(ceiling, reason)
    doubt = facts.room or Doubt("the search for the goal was still improving", MORE_STEPS)
    a_range = A_RANGE if facts.takes_a_range and not facts.declared else ""
    return CeilingDecision(
        None, doubt.reason, tuple(filter(None, [A_POLICY, a_range, doubt.remedy]))
    )
