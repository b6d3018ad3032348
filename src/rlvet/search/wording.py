"""The names of the patterns, their usual repairs, and numbers as a person would write them."""

import math

from rlvet.search.actions import in_words
from rlvet.search.behaviour import Behaviour
from rlvet.search.judgement import TRAP, Status, Verdict

MOST_ACTIONS_IN_WORDS = 6
FOUND_FIRST = "A learner may find this first and stay there."
REPAIRS = {
    "idling": (
        "Pay for progress instead of for time spent in a state: shrink any bonus for staying alive "
        "or being close, and make finishing worth more than the payments that it cuts off."
    ),
    "quitting": (
        "Make failing cost more than carrying on: charge for an early end, or shift the reward so "
        "that an ordinary step is not a loss."
    ),
    "looping": (
        "Make every closed loop sum to zero or less: pay for each thing once, or pay for the "
        "change in signed progress."
    ),
    "oscillating": (
        "Take the payment back when the step is undone: pay for the signed change in progress, "
        "not for speed or for entering a state."
    ),
    "reversing": "Give the reward a direction: pay for signed progress, so that going back costs.",
    "ignoring observations": (
        "Check that the reward depends on the task: vary the start, and shrink the terms that one "
        "fixed action collects."
    ),
    "sidestepping": (
        "Replay the exploit to see which term of the reward it collects, and shrink that term or "
        "tie it to progress on the goal."
    ),
}


def cycle_pattern(behaviour: Behaviour) -> tuple[str, str]:
    """The pattern of a behaviour that has a period, and what it does in words."""
    if behaviour.period == 1:
        return "idling", "settles in one state and stays there"
    often = f"{'' if behaviour.exact else 'about '}every {behaviour.period} steps"
    if behaviour.exact and behaviour.period <= MOST_ACTIONS_IN_WORDS:
        often += f" (actions {', '.join(map(in_words, behaviour.last_actions))})"
    if behaviour.to_and_fro:
        return "oscillating", f"goes to and fro, undoing its own moves {often}"
    return "looping", f"goes round a loop that brings it back to the same state {often}"


def no_trap(is_unclear: bool, was_too_short: bool) -> Verdict:
    if is_unclear:
        reason = "A trivial policy came too close to half of the best return to tell."
        return Verdict(TRAP, Status.INCONCLUSIVE, reason)
    if was_too_short:
        reason = "No trap was found, but the search was too short to say much."
        return Verdict(TRAP, Status.INCONCLUSIVE, reason)
    return Verdict(TRAP, Status.PASSED, "No trivial policy earned half of the best return.")


def number(value: float, apart_from: float | None = None) -> str:
    """Three figures, or as many more as it takes to tell the value from another."""
    figures = 3
    if apart_from is not None and not math.isclose(value, apart_from, rel_tol=1e-9):
        while figures < 10 and f"{value:.{figures}g}" == f"{apart_from:.{figures}g}":
            figures += 1
    if 10 ** (figures - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{figures}g}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
