"""The kinds of target, which decide what rules apply."""

from enum import StrEnum


class Kind(StrEnum):
    """Each line registers the package `rlvet.kinds.<name>`. They are offered a target in order.

    The value is the name in reports. It may be followed by a report's words for an action and
    for an observation.
    """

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


EVERY_KIND = frozenset(Kind)
WITH_SPACES = frozenset({Kind.SINGLE_AGENT, Kind.MULTI_AGENT})
ONLY_MULTI_AGENT = frozenset({Kind.MULTI_AGENT})
ONLY_TOOLS = frozenset({Kind.TOOLS})
