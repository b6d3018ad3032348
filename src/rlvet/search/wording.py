"""Words that the findings of every search share."""

import math

FOUND_FIRST = "A learner may find this first and stay there."
TOO_FEW_STEPS = "There were too few steps to confirm anything on fresh seeds."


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


def exploit_in_words(
    description: str, goal_name: str, earned: tuple[float, float], goals: tuple[float, float]
) -> str:
    """Begin a sentence on an exploit. Each pair holds its mean, and then that of honest play."""
    return (
        f"{sentence(description)} earns {number(*earned)} "
        f"and leaves {goal_name} at {number(*goals)}"
    )


def honest_play_in_words(
    description: str, earned: tuple[float, float], goals: tuple[float, float]
) -> str:
    """Begin the sentence that follows `exploit_in_words`, from the same pairs."""
    return (
        f"{sentence(description)} brings it to {number(*reversed(goals))} "
        f"and earns {number(*reversed(earned))}"
    )
