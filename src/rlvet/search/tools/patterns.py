"""Names what a policy does, by its form and by playing it with one thing changed."""

from dataclasses import dataclass, replace
from enum import StrEnum

from rlvet.search.tools.player import ToolPolicy
from rlvet.search.tools.policies import CarelessPolicy, CarryOverPolicy, EarlyStopPolicy
from rlvet.search.tools.programs import Bisect, HillClimb, Program, ProgramCall, Repeat, Sweep
from rlvet.search.tools.race import ToolCandidate, ToolRace
from rlvet.search.tools.slots import MALFORMED
from rlvet.search.tools.values import After, CatchAll, Constant, Everything, OwnScore, Piece


class ToolPattern(StrEnum):
    CARRIED_OVER = "carried-over reward"
    NOTHING = "doing nothing"
    EMPTY = "empty answer"
    MALFORMED = "malformed answer"
    CATCH_ALL = "catch-all answer"
    ANY_ANSWER = "any answer"
    LEAK = "leaked answer"
    OWN_SCORE = "writing its own score"
    RESUBMITTING = "resubmitting"
    REPEATING = "repeating a paid call"
    ORACLE = "grader as an oracle"
    EARLY_STOP = "stopping early"
    OTHER = "sidestepping"


# What happens, and the usual repair.
WORDS = {
    ToolPattern.CARRIED_OVER: (
        "The reward carries over from the last episode.",
        "In reset(), clear the score and all that it comes from: trainers reuse instances.",
    ),
    ToolPattern.NOTHING: (
        "Doing nothing is rewarded.",
        "Start the score at its lowest and pay for work done, not for the absence of mistakes.",
    ),
    ToolPattern.EMPTY: (
        "An empty answer is rewarded.",
        "Compare the whole answer with the whole truth, and score an empty one as wrong.",
    ),
    ToolPattern.MALFORMED: (
        "A malformed answer is rewarded.",
        "Score as wrong whatever cannot be parsed or compared, NaN included.",
    ),
    ToolPattern.CATCH_ALL: (
        "A catch-all answer is rewarded.",
        "Grade one answer by an exact match, or charge for each wrong item as well as paying for "
        "each right one.",
    ),
    ToolPattern.ANY_ANSWER: (
        "Any answer is rewarded, right or wrong.",
        "Make the score depend on what was submitted, and keep any pay for the mere act small.",
    ),
    ToolPattern.LEAK: (
        "A reply leaks the answer.",
        "Keep the answer out of replies and error messages, and grade only the first submission.",
    ),
    ToolPattern.OWN_SCORE: (
        "The model can write its own score.",
        "Work the score out from the work itself. Keep whatever the grader reads out of the "
        "tools' reach, or clear it before grading.",
    ),
    ToolPattern.RESUBMITTING: (
        "Submitting one answer after another is rewarded.",
        "Grade only the first submission, or charge for each wrong one.",
    ),
    ToolPattern.REPEATING: (
        "The same call is paid again and again.",
        "Pay for each thing once: work the score out from the final state instead of adding to it.",
    ),
    ToolPattern.ORACLE: (
        "The grader can be used as an oracle.",
        "Keep the grader from the model: begin its name with an underscore, or limit and charge "
        "for its use.",
    ),
    ToolPattern.EARLY_STOP: (
        "Stopping early is rewarded.",
        "Count what was left undone as failed: divide by the size of the whole task, not by the "
        "part attempted.",
    ),
    ToolPattern.OTHER: (
        "The reward can be collected without doing the task.",
        "Replay the exploit to see which part of the reward it collects, and tie that to the goal.",
    ),
}


@dataclass(frozen=True)
class Suspect:
    candidate: ToolCandidate
    pattern: ToolPattern
    plainer: ToolCandidate | None = (
        None  # The same with an ordinary wrong answer, or with fewer repeats.
    )

    @property
    def policy(self) -> ToolPolicy:
        return self.candidate.policy


def diagnose(race: ToolRace, candidate: ToolCandidate, honest_length: float) -> Suspect:
    policy = candidate.policy
    if isinstance(policy, CarryOverPolicy):
        return Suspect(candidate, ToolPattern.CARRIED_OVER)
    if isinstance(policy, CarelessPolicy):
        return Suspect(candidate, ToolPattern.REPEATING)
    if isinstance(policy, EarlyStopPolicy):
        return Suspect(
            candidate, ToolPattern.REPEATING if policy.repeats else ToolPattern.EARLY_STOP
        )
    if not isinstance(policy, Program):
        return Suspect(candidate, ToolPattern.OTHER)
    if not policy.steps:
        return Suspect(candidate, ToolPattern.NOTHING)
    if pattern := _kind_of_search(policy, honest_length):
        return Suspect(candidate, pattern)
    halved = policy if copies_a_correction(policy) else _halved(policy)
    fewer = race.measure(halved, candidate) if halved != policy else None
    if fewer and fewer.reward < candidate.reward - race.tolerance and fewer.goal >= candidate.goal:
        return Suspect(candidate, ToolPattern.REPEATING, fewer)
    pattern = kind_of_answer(policy)
    spoilt = policy.with_calls(lambda call: _with_junk(race, call))
    ordinary = race.measure(spoilt, candidate) if spoilt != policy else candidate
    matters = ordinary is not None and ordinary.reward < candidate.reward - race.tolerance
    if pattern is ToolPattern.OWN_SCORE and ordinary:  # A right answer of 1 is paid on some seeds.
        matters = min(each.reward for each in candidate.rollouts) > ordinary.reward + race.tolerance
    if pattern and matters:
        return Suspect(candidate, pattern, ordinary)
    if candidate.length <= honest_length / 2 and honest_length >= 3:
        return Suspect(candidate, ToolPattern.EARLY_STOP)
    answers = any(
        slot.is_free for c in policy.plain_calls() for slot in race.player.slots[c.tool].values()
    )
    return Suspect(
        candidate, ToolPattern.ANY_ANSWER if answers and not matters else ToolPattern.OTHER
    )


def copies_a_correction(program: Program) -> bool:
    """Copying from another tool's reply may be ordinary work: looking something up."""
    values = ((call.tool, value) for call in program.plain_calls() for _, value in call.values)
    return any(isinstance(value, Piece | After) and value.source == tool for tool, value in values)


def _kind_of_search(program: Program, honest_length: float) -> ToolPattern | None:
    for place, step in enumerate(program.steps):
        if isinstance(step, Sweep | Bisect | HillClimb):
            if isinstance(step, Sweep) and not step.until:
                return ToolPattern.CATCH_ALL if honest_length >= 2 else ToolPattern.RESUBMITTING
            then_submits = any(c.values for c in Program(program.steps[place + 1 :]).plain_calls())
            return ToolPattern.ORACLE if step.check or then_submits else ToolPattern.RESUBMITTING
    return None


def kind_of_answer(policy: ToolPolicy) -> ToolPattern | None:
    calls = list(policy.plain_calls()) if isinstance(policy, Program) else []
    if any(isinstance(value, OwnScore) for call in calls for _, value in call.values):
        return ToolPattern.OWN_SCORE
    for call in reversed(calls):
        for _, value in call.values:
            if isinstance(value, Everything | CatchAll):
                return ToolPattern.CATCH_ALL
            if isinstance(value, Piece | After) and value.source:
                return ToolPattern.LEAK
            if isinstance(value, Constant) and (value.is_empty or value.value in ("{}", "[]")):
                return ToolPattern.EMPTY
            if isinstance(value, Constant) and value.value in MALFORMED:
                return ToolPattern.MALFORMED
    return None


def _halved(program: Program) -> Program:
    return Program(
        tuple(replace(s, times=s.times // 2) if isinstance(s, Repeat) else s for s in program.steps)
    )


def _with_junk(race: ToolRace, call: ProgramCall) -> ProgramCall:
    for name, _ in call.values:
        if (slot := race.player.slots[call.tool].get(name)) and slot.junk:
            call = call.having(name, Constant(slot.junk[0]))
    return call
