"""Reference agents: a random baseline and five small learners."""

from rlvet.agents.base import Actor, Agent, UnsupportedSpace
from rlvet.agents.registry import NAMES, make

__all__ = ["NAMES", "Actor", "Agent", "UnsupportedSpace", "make"]
