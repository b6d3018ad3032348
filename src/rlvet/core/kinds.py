"""The kinds of environment, which decide what rules apply."""

from enum import StrEnum


class Kind(StrEnum):
    SINGLE_AGENT = "single-agent"
    MULTI_AGENT = "multi-agent"
    TOOLS = "tool"


EVERY_KIND = frozenset(Kind)
WITH_SPACES = EVERY_KIND - {Kind.TOOLS}
ONLY_MULTI_AGENT = frozenset({Kind.MULTI_AGENT})
ONLY_TOOLS = frozenset({Kind.TOOLS})
