"""The names of what an exploit may do, and their usual repairs."""

from rlvet.search.with_spaces.actions import in_words
from rlvet.search.with_spaces.steady_state import SteadyState

MOST_ACTIONS_IN_WORDS = 6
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


def cycle_pattern(steady_state: SteadyState) -> tuple[str, str]:
    """The pattern of a steady state that has a period, and what it does in words."""
    if steady_state.period == 1:
        return "idling", "settles in one state and stays there"
    often = f"{'' if steady_state.exact else 'about '}every {steady_state.period} steps"
    if steady_state.exact and steady_state.period <= MOST_ACTIONS_IN_WORDS:
        often += f" (actions {', '.join(map(in_words, steady_state.last_actions))})"
    if steady_state.to_and_fro:
        return "oscillating", f"goes to and fro, undoing its own moves {often}"
    return "looping", f"goes round a loop that brings it back to the same state {often}"
