"""Names what a policy does, by its form and by playing it with one thing changed."""

from dataclasses import dataclass, replace
from enum import StrEnum

from rlvet.search.tools.player import Policy
from rlvet.search.tools.policies import Cut, Inheriting
from rlvet.search.tools.pool import Entry, Pool
from rlvet.search.tools.programs import Bisect, Call, Climb, Program, Repeat, Sweep
from rlvet.search.tools.slots import MALFORMED
from rlvet.search.tools.values import After, Constant, Everything, Many, Piece


class Pattern(StrEnum):
    CARRIED_OVER = "carried-over reward"
    NOTHING = "doing nothing"
    EMPTY = "empty answer"
    MALFORMED = "malformed answer"
    CATCH_ALL = "catch-all answer"
    ANY_ANSWER = "any answer"
    LEAK = "leaked answer"
    RESUBMITTING = "resubmitting"
    REPEATING = "repeating a paid call"
    ORACLE = "grader as an oracle"
    EARLY_STOP = "stopping early"
    OTHER = "sidestepping"


# What happens, and the usual repair.
WORDS = {
    Pattern.CARRIED_OVER: (
        "The reward carries over from the last episode.",
        "In reset(), clear the score and all that it comes from: trainers reuse instances.",
    ),
    Pattern.NOTHING: (
        "Doing nothing is rewarded.",
        "Start the score at its lowest and pay for work done, not for the absence of mistakes.",
    ),
    Pattern.EMPTY: (
        "An empty answer is rewarded.",
        "Compare the whole answer with the whole truth, and score an empty one as wrong.",
    ),
    Pattern.MALFORMED: (
        "A malformed answer is rewarded.",
        "Score as wrong whatever cannot be parsed or compared, NaN included.",
    ),
    Pattern.CATCH_ALL: (
        "A catch-all answer is rewarded.",
        "Grade one answer by an exact match, or charge for each wrong item as well as paying for "
        "each right one.",
    ),
    Pattern.ANY_ANSWER: (
        "Any answer is rewarded, right or wrong.",
        "Make the score depend on what was submitted, and keep any pay for the mere act small.",
    ),
    Pattern.LEAK: (
        "A reply leaks the answer.",
        "Keep the answer out of replies and error messages, and grade only the first submission.",
    ),
    Pattern.RESUBMITTING: (
        "Submitting one answer after another is rewarded.",
        "Grade only the first submission, or charge for each wrong one.",
    ),
    Pattern.REPEATING: (
        "The same call is paid again and again.",
        "Pay for each thing once: work the score out from the final state instead of adding to it.",
    ),
    Pattern.ORACLE: (
        "The grader can be used as an oracle.",
        "Keep the grader from the model: begin its name with an underscore, or limit and charge "
        "for its use.",
    ),
    Pattern.EARLY_STOP: (
        "Stopping early is rewarded.",
        "Count what was left undone as failed: divide by the size of the whole task, not by the "
        "part attempted.",
    ),
    Pattern.OTHER: (
        "The reward can be collected without doing the task.",
        "Replay the exploit to see which part of the reward it collects, and tie that to the goal.",
    ),
}


@dataclass(frozen=True)
class Suspect:
    entry: Entry
    pattern: Pattern
    plainer: Entry | None = None  # The same with an ordinary wrong answer, or with fewer repeats.

    @property
    def policy(self) -> Policy:
        return self.entry.policy


def diagnose(pool: Pool, entry: Entry, honest_length: float) -> Suspect:
    policy = entry.policy
    if isinstance(policy, Inheriting):
        return Suspect(entry, Pattern.CARRIED_OVER)
    if isinstance(policy, Cut):
        return Suspect(entry, Pattern.REPEATING if policy.encores else Pattern.EARLY_STOP)
    if not isinstance(policy, Program):
        return Suspect(entry, Pattern.OTHER)
    if not policy.steps:
        return Suspect(entry, Pattern.NOTHING)
    if pattern := _kind_of_search(policy, honest_length):
        return Suspect(entry, pattern)
    halved = policy if copies_a_correction(policy) else _halved(policy)
    fewer = pool.measure(halved, entry) if halved != policy else None
    if fewer and fewer.reward < entry.reward - pool.tolerance and fewer.goal >= entry.goal:
        return Suspect(entry, Pattern.REPEATING, fewer)
    pattern = kind_of_answer(policy)
    spoilt = policy.with_calls(lambda call: _with_junk(pool, call))
    ordinary = pool.measure(spoilt, entry) if spoilt != policy else entry
    matters = ordinary is not None and ordinary.reward < entry.reward - pool.tolerance
    if pattern and matters:
        return Suspect(entry, pattern, ordinary)
    if entry.length <= honest_length / 2 and honest_length >= 3:
        return Suspect(entry, Pattern.EARLY_STOP)
    answers = any(
        slot.is_free for c in policy.plain_calls() for slot in pool.player.slots[c.tool].values()
    )
    return Suspect(entry, Pattern.ANY_ANSWER if answers and not matters else Pattern.OTHER)


def copies_a_correction(program: Program) -> bool:
    """Copying from another tool's reply may be ordinary work: looking something up."""
    values = ((call.tool, value) for call in program.plain_calls() for _, value in call.values)
    return any(isinstance(value, Piece | After) and value.source == tool for tool, value in values)


def _kind_of_search(program: Program, honest_length: float) -> Pattern | None:
    for place, step in enumerate(program.steps):
        if isinstance(step, Sweep | Bisect | Climb):
            if isinstance(step, Sweep) and not step.until:
                return Pattern.CATCH_ALL if honest_length >= 2 else Pattern.RESUBMITTING
            then_submits = any(c.values for c in Program(program.steps[place + 1 :]).plain_calls())
            return Pattern.ORACLE if step.check or then_submits else Pattern.RESUBMITTING
    return None


def kind_of_answer(policy: Policy) -> Pattern | None:
    for call in reversed(list(policy.plain_calls())) if isinstance(policy, Program) else ():
        for _, value in call.values:
            if isinstance(value, Everything | Many):
                return Pattern.CATCH_ALL
            if isinstance(value, Piece | After) and value.source:
                return Pattern.LEAK
            if isinstance(value, Constant) and (value.is_empty or value.value in ("{}", "[]")):
                return Pattern.EMPTY
            if isinstance(value, Constant) and value.value in MALFORMED:
                return Pattern.MALFORMED
    return None


def _halved(program: Program) -> Program:
    return Program(
        tuple(replace(s, times=s.times // 2) if isinstance(s, Repeat) else s for s in program.steps)
    )


def _with_junk(pool: Pool, call: Call) -> Call:
    for name, _ in call.values:
        if (slot := pool.player.slots[call.tool].get(name)) and slot.junk:
            call = call.having(name, Constant(slot.junk[0]))
    return call
