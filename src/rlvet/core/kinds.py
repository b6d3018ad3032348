"""The kinds of target, which decide what rules apply."""

from enum import StrEnum


class Kind(StrEnum):
    """Each kind of environment has a package `rlvet.kinds.<name>`, and is tried in this order.

    The value is the name in reports. It may be followed by a report's words for an action and
    for an observation.
    """

    TEXT = "text"  # No environment: a reward on completions, which `rlvet.text` audits.
    TOOLS = "tool", "call", "reply"
    MULTI_AGENT = "multi-agent"
    SINGLE_AGENT = "single-agent"  # Last, as it takes whatever has a reset() and a step().

    step_words: tuple[str, str]

    def __new__(
        cls, value: str, action: str = "action", observation: str = "observation"
    ) -> "Kind":
        kind = str.__new__(cls, value)
        kind._value_, kind.step_words = value, (action, observation)
        return kind


ENVIRONMENTS = frozenset(Kind) - {Kind.TEXT}
WITH_SPACES = frozenset({Kind.SINGLE_AGENT, Kind.MULTI_AGENT})
ONLY_MULTI_AGENT = frozenset({Kind.MULTI_AGENT})
ONLY_TOOLS = frozenset({Kind.TOOLS})
