"""Searches for a policy that earns the reward without doing the task, and judges what it finds."""

from rlvet.search.arena import Arena, Policy
from rlvet.search.judgement import (
    Demonstration,
    Judgement,
    Samples,
    Score,
    Status,
    Tried,
    Verdict,
)

__all__ = [
    "Arena",
    "Demonstration",
    "Judgement",
    "Policy",
    "Samples",
    "Score",
    "Status",
    "Tried",
    "Verdict",
]
